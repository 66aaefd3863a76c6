import { expect, test } from 'vitest'
import { describeExposed } from './indexer.ts'

test('describes the three kinds of index, each once', () => {
  const valueIndexes = [[['userId']], [['shop', 'id'], ['at']], [['userId']]]
  expect(describeExposed([{ name: 'sink', valueIndexes, links: ['posts'] }])).toEqual([
    {
      collection: 'sink',
      indexes: [
        { name: '__pk_1', key: { __pk: 1 }, unique: true },
        { name: 'value.userId_1', key: { 'value.userId': 1 }, unique: false },
        { name: 'value.shop.id_1_value.at_1', key: { 'value.shop.id': 1, 'value.at': 1 }, unique: false },
        { name: 'dependency.posts.__pk_1', key: { 'dependency.posts.__pk': 1 }, unique: false },
      ],
    },
  ])
})

test('leaves out the fields that a path cannot name', () => {
  const valueIndexes = [[['a.b']], [['$a'], ['ok']], [['']]]
  const [described] = describeExposed([{ name: 'sink', valueIndexes, links: ['$x.y'] }])
  expect(described?.indexes.map(({ key }) => Object.keys(key))).toEqual([
    ['__pk'],
    ['value.ok'],
    ['dependency._x_y.__pk'],
  ])
})
