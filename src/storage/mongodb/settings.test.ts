import { expect, test } from 'vitest'
import { mongoSettings } from './settings.ts'

test.each([
  ['mongodb://db:27017,other:27017/shop?replicaSet=rs0', true],
  ['mongodb+srv://me:a%40b%2Fc@db/shop', true],
  ['mongodb://me:a@b/c@db/shop', false],
  ['mongodb://me:a/b@db', false],
  ['mongodb://me:a?b@db', false],
])('%s can be read in only one way: %s', (url, isTaken) => {
  expect(mongoSettings.safeParse({ type: 'mongodb', url }).success).toBe(isTaken)
})
