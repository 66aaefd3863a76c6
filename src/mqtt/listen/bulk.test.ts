import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { Bulk } from './bulk.ts'

test('large writes go in order, a few each turn', async () => {
  const bulk = new Bulk()
  const written: number[] = []
  for (const at of [0, 1, 2]) bulk.add(() => written.push(at) && 3 * 2 ** 20)
  await setImmediate()
  expect(written).toEqual([0, 1])
  await setImmediate()
  expect(written).toEqual([0, 1, 2])
})
