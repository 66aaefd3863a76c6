import { expect, test } from 'vitest'
import { Template } from './template.ts'

test.each([
  ['m/{id}/state', '{"id":42}', 'm/42/state'],
  ['m/{id}', '{"id":9007199254740993}', 'm/9007199254740993'],
  ['m/{id}', '{"id":1.0}', 'm/1'],
  ['m/{id}', '{}', 'm/key'],
  ['m-{a.b}-{on}', '{"a":{"b":"Köln 😀"},"on":true}', 'm-Köln 😀-true'],
  ['m/{id}', '{"id":"a/+/#%2F\\u0000\\n\\uffff"}', 'm/a%2F%2B%2F%23%252F%00%0A%EF%BF%BF'],
  ['{id}/x', '{"id":"$SYS"}', '%24SYS/x'],
  ['m/{id}/x', '{"id":""}', 'm//x'],
])('%s makes of %s the topic %s', (template, record, topic) => {
  expect(new Template(template).fill(record, '{"id":"key"}')).toBe(topic)
})

test.each([
  ['{"id":null}', 'is null or missing'],
  ['{"other":1}', 'is null or missing'],
  ['{"id":[1]}', 'is an object or an array'],
  ['{"id":""}', 'would be empty'],
  ['{"id":"\\ud800"}', 'not Unicode'],
  [`{"id":"${'/'.repeat(22_000)}"}`, 'longer than 65535 bytes'],
])('record %# gives no topic', (record, reason) => {
  expect(() => new Template('{id}').fill(record, '{}')).toThrow(reason)
})

test.each(['', 'a/+', 'a/#', 'a/{', 'a/{}', 'a/{b/c}', 'a/{{b}}', 'a/{ b }', 'a/{b..c}', '$SYS/{id}'])(
  '%j is refused',
  (template) => expect(new Template(template).problem?.code).toBe('bad-topic'),
)

test.each([
  ['#', true],
  ['m/+/state', true],
  ['m/no.7/state/#', true],
  ['m/no.7/state', true],
  ['m/nox7/state', false],
  ['m/+', false],
  ['m/+/state/+', false],
  ['m/+/temp', false],
])('whether m/no.{id}/state may match %s', (filter, may) => {
  expect(new Template('m/no.{id}/state').mayMatch(filter)).toBe(may)
})

test('an empty value does not make a system topic', () => {
  expect(() => new Template('{a}$SYS/x').fill('{"a":""}', '{}')).toThrow('or begin with "$"')
})
