import { expect, test } from 'vitest'
import { limitsSettings } from './limits.ts'

const MIB = 2 ** 20

test('each limit has a default of its own', () => {
  const defaults = {
    messageSize: 4.5 * MIB,
    documentSize: 16 * MIB,
    nesting: 100,
    requestSize: 64 * MIB,
    loads: 2,
    sqlTime: 10_000,
    sqlRows: 10_000,
    sqlResultSize: 16 * MIB,
    sqlMemory: 256 * MIB,
  }
  expect(limitsSettings.parse(undefined)).toEqual(defaults)
  expect(limitsSettings.parse({ messageSize: '1MiB' })).toEqual({ ...defaults, messageSize: MIB })
})

test.each([
  { messageSize: '0B' },
  { messageSize: 'big' },
  { documentSize: '129MiB' },
  { nesting: 0 },
  { other: 1 },
])('%j is one mistake', (settings) => {
  expect(limitsSettings.safeParse(settings).error?.issues).toHaveLength(1)
})
