import { expect, test } from 'vitest'
import { unfitness } from './topology.ts'

test.each([
  [{ maxWireVersion: 17, setName: 'rs0' }, []],
  [{ maxWireVersion: 17, msg: 'isdbgrid' }, []],
  [{ maxWireVersion: 13 }, ['mongodb-version', 'mongodb-standalone']],
])('a server that says %j', (hello, codes) => {
  expect(unfitness({ place: 'MongoDB', database: 'shop' }, hello).map(({ code }) => code)).toEqual(codes)
})
