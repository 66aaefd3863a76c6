import { expect, test } from 'vitest'
import { topicConfigs } from './topic-configs.ts'

const [short, long] = [
  { keepMs: 1000, compact: false },
  { keepMs: 5000, compact: false },
]

test.each([
  [[short, long], '5000'],
  [[short, undefined], '-1'],
  [[short, { ...long, compact: true }], '-1'],
  [[{ keepMs: Infinity, compact: true }], '-1'],
])('a topic keeps what any of its streams would (%j)', (retentions, keepMs) => {
  expect(topicConfigs(retentions, 0)).toMatchObject({ 'cleanup.policy': 'delete', 'retention.ms': keepMs })
})
