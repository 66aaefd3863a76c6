import { expect, test } from 'vitest'
import { isDeleted, isFlagSet, NAME_PATTERN } from './stream.ts'

test('a flag is set by what databases use for true, or by a time', () => {
  const set = [true, 1, 'TRUE', 't', 'Y', 'yes', '1', '2026-01-01 10:00:00']
  const unset = [false, 0, null, undefined, '', 'false', 'N', '0', '0000-00-00 00:00:00', []]
  expect([...set, ...unset].filter(isFlagSet)).toEqual(set)
})

test('a name is safe as a topic, in a URL and on a command line', () => {
  const good = ['orders', 'customers.tidy', '_a-1', 'n'.repeat(200)]
  const bad = ['', '-a', '..', 'a/b', 'a b', 'é', 'a\n', 'n'.repeat(201)]
  expect([...good, ...bad].filter((name) => NAME_PATTERN.test(name))).toEqual(good)
})

test('with a value of its own, only that value flags a record as deleted', () => {
  const values = [true, false, 0, 1, '0', 'D', 'd', null, undefined]
  const flagging = (deletedValue?: string | number | boolean) =>
    values.filter((value) => isDeleted({ deletedValue }, value))
  expect([flagging('D'), flagging(0), flagging(false), flagging()]).toEqual([['D'], [0], [false], [true, 1]])
})
