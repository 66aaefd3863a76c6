import { describe, expect, test } from 'vitest'
import { numberFrom } from '../model/exact-number.ts'
import { type Json, type JsonObject, type Path, parseJson } from '../model/json.ts'
import { compile } from './evaluate.ts'
import { findingsOf, on, where } from './testing/parse.ts'
import { parseOn, parseWhere } from './where.ts'

/** A `where`, records that it takes, and records that it leaves. */
type Case = [Json, JsonObject[], JsonObject[]]

function takes(spec: Json, taken: JsonObject[], left: JsonObject[]): void {
  const [asChild, asParent] = [compile(where(spec, 'foreign')), compile(where(spec, 'local'))]
  expect([...taken, ...left].filter((record) => asChild({}, record))).toEqual(taken)
  expect([...taken, ...left].filter((record) => asParent(record, {}))).toEqual(taken)
}

describe('where', () => {
  test.each<Case>([
    [{}, [{}, { a: 1 }], []],
    [{ a: 1, b: 2 }, [{ a: 1, b: 2 }], [{ a: 1 }, { a: '1', b: 2 }]],
    [{ a: null }, [{}, { a: null }, { a: [1, null] }], [{ a: 0 }, { a: [] }]],
    [{ a: { $eq: false } }, [{ a: false }], [{ a: 0 }, {}]],
    [{ a: { $ne: 1 } }, [{}, { a: 2 }, { a: [] }], [{ a: 1 }, { a: [1, 2] }]],
    [{ a: { $ne: null } }, [{ a: 0 }], [{}, { a: null }]],
    [{ a: { $gt: 1, $lte: 3 } }, [{ a: 3 }], [{ a: 1 }, { a: 4 }, { a: '2' }, {}]],
    [{ a: { $gte: 'b', $lt: 'c' } }, [{ a: 'b' }, { a: 'bz' }], [{ a: 'c' }, { a: 'B' }, { a: 1 }]],
    [{ a: { $in: [1, null] } }, [{ a: 1 }, {}, { a: [2, 1] }], [{ a: 2 }, { a: [] }]],
    [{ a: { $in: [] } }, [], [{}, { a: [] }]],
    [{ a: { $nin: [1] } }, [{}, { a: [2] }], [{ a: 1 }, { a: [2, 1] }]],
    [{ a: { $not: { $gt: 1 } } }, [{}, { a: 1 }, { a: 'x' }], [{ a: 2 }, { a: [0, 2] }]],
    [{ a: { $exists: true } }, [{ a: null }, { a: [] }], [{}]],
    [{ a: { $exists: false } }, [{}], [{ a: null }]],
    [{ a: { $regex: '^a', $options: 'i' } }, [{ a: 'Ab' }, { a: ['x', 'a'] }], [{ a: 'ba' }, {}]],
    [{ $and: [{ a: 1 }, { b: 1 }] }, [{ a: 1, b: 1 }], [{ a: 1 }]],
    [{ $or: [{ a: 1 }, { b: 1 }] }, [{ a: 1 }, { b: 1 }], [{}]],
    [{ $nor: [{ a: 1 }, { b: 1 }] }, [{}], [{ a: 1 }, { b: 1 }]],
    [{ $not: { a: 1, b: 1 } }, [{ a: 1 }], [{ a: 1, b: 1 }]],
  ])('%j', takes)

  describe('on arrays', () => {
    test.each<Case>([
      [{ a: 1 }, [{ a: [2, 1] }], [{ a: [[1]] }]],
      [{ a: [1, 2] }, [{ a: [1, 2] }, { a: [[1, 2], 3] }], [{ a: [2, 1] }, { a: [1, 2, 3] }]],
      [{ a: { $gt: 1, $lt: 3 } }, [{ a: [0, 4] }], [{ a: [0, 1] }]],
      [{ a: { $all: [1, 2] } }, [{ a: [2, 3, 1] }], [{ a: [1] }, { a: 1 }]],
      [{ a: { $all: [] } }, [], [{ a: [] }, {}]],
      [{ a: { $all: [{ $elemMatch: { b: 1 } }] } }, [{ a: [{ b: 1, c: 2 }] }], [{ a: [{ b: 2 }] }]],
      [{ a: { $size: 2 } }, [{ a: [1, 1] }], [{ a: [[1, 1]] }, { a: 'ab' }, { a: 2 }]],
      [{ a: { $elemMatch: { $gt: 1, $lt: 3 } } }, [{ a: [0, 2] }], [{ a: [0, 4] }, { a: 2 }, { a: [[2]] }]],
      [{ a: { $elemMatch: { $not: { $gt: 1 } } } }, [{ a: [0, 2] }], [{ a: [2] }, { a: [] }]],
      [{ a: { $elemMatch: { $elemMatch: { $eq: 1 } } } }, [{ a: [[1]] }], [{ a: [1] }]],
      [{ a: { $elemMatch: { b: 1, c: 2 } } }, [{ a: [{ b: 1, c: 2 }] }], [{ a: [{ b: 1 }, { c: 2 }] }]],
      [{ a: { $elemMatch: { 1: 5 } } }, [{ a: [[0, 5]] }], [{ a: [0, 5] }]],
      [{ a: { $elemMatch: { b: null } } }, [{ a: [{}] }, { a: [[{ b: 1 }]] }], [{ a: [1] }, { a: {} }]],
      [{ a: { $elemMatch: { $or: [{ b: 1 }, { c: 1 }] } } }, [{ a: [{ c: 1 }] }], [{ a: [{ c: 2 }] }]],
    ])('%j', takes)
  })

  describe('with dotted paths', () => {
    test.each<Case>([
      [{ 'a.b': 1 }, [{ a: { b: 1 } }, { a: [{ b: 2 }, { b: [1] }] }], [{ 'a.b': 1 }, { a: [[{ b: 1 }]] }]],
      [{ 'a.b': 1, 'a.c': 2 }, [{ a: [{ b: 1 }, { c: 2 }] }], [{ a: [{ b: 1 }] }]],
      [{ 'a.b': null }, [{}, { a: 1 }, { a: [{ b: 1 }, {}] }], [{ a: [{ b: 1 }] }, { a: [1] }, { a: [] }]],
      [{ 'a.b': { $exists: false } }, [{ a: [{}] }, { a: [] }], [{ a: [{}, { b: null }] }]],
      [{ 'a.b': { $size: 1 } }, [{ a: [{ b: [] }, { b: [0] }] }], [{ a: [{ b: 0 }] }]],
      [{ 'a.1': 5 }, [{ a: [0, 5] }, { a: { 1: 5 } }, { a: [{ 1: 5 }] }], [{ a: [5] }]],
      [{ 'a.0': 1 }, [{ a: [1] }], [{ a: [[1]] }]],
      [{ 'a.0': null }, [{}, { a: [null] }], [{ a: [] }]],
      [{ 'a.0.b': 1 }, [{ a: [{ b: 1 }] }], [{ a: [{}, { b: 1 }] }]],
      [{ 'a.length': 1 }, [{ a: { length: 1 } }], [{ a: [0] }, { a: 'x' }]],
    ])('%j', takes)
  })

  describe('with $field', () => {
    test.each<Case>([
      [
        { a: { $field: 'b' } },
        [
          { a: 1, b: 1 },
          { a: [1], b: 1 },
        ],
        [{}, { a: null, b: null }],
      ],
      [{ a: { $ne: { $field: 'b' } } }, [{}, { a: 1, b: 2 }], [{ a: 1, b: 1 }]],
      [{ a: { $gt: { $field: 'b.c' } } }, [{ a: 2, b: { c: 1 } }], [{ a: 2, b: { c: 2 } }, { a: 2 }]],
      [{ a: { $in: { $field: 'b' } } }, [{ a: 1, b: [1] }], [{ a: 1, b: 1 }]],
      [{ a: { $in: [0, { $field: 'b' }] } }, [{ a: 0 }, { a: 1, b: 1 }], [{ a: 1 }]],
      [{ a: { $size: { $field: 'b' } } }, [{ a: [0], b: 1 }], [{ a: [0], b: 2 }]],
      [{ a: { $elemMatch: { c: { $field: 'b' } } } }, [{ a: [{ c: 1 }], b: 1 }], [{ a: [{ c: 1, b: 1 }] }]],
    ])('%j', takes)
  })

  describe("by Millrace's own rules", () => {
    test.each<Case>([
      [{ a: { b: 1, c: 2 } }, [{ a: { c: 2, b: 1 } }], [{ a: { b: 1 } }]],
      [{ a: { $gte: null } }, [], [{}, { a: null }]],
      [{ a: { $gt: 9007199254740992 } }, [{ a: numberFrom('9007199254740993') }], [{ a: 9007199254740992 }]],
      [{ toString: { $exists: true } }, [parseJson('{"toString":1}') as JsonObject], [{}]],
      [parseJson('{"__proto__":1}'), [parseJson('{"__proto__":1}') as JsonObject], [{}]],
    ])('%j', takes)
  })

  test.each<[Json, Path, string]>([
    ['a', [], 'expected fields'],
    [{ a: { $exist: true } }, ['a', '$exist'], 'Did you mean "$exists"?'],
    [{ a: { $gt: 1, b: 2 } }, ['a', 'b'], 'not an operator'],
    [{ $where: 'true' }, ['$where'], '$and, $or, $nor'],
    [{ $gt: 1 }, ['$gt'], 'needs a field'],
    [{ $or: [] }, ['$or'], 'a list of conditions'],
    [{ $or: [{ a: 1 }, { b: { $in: 1 } }] }, ['$or', 1, 'b', '$in'], 'a list'],
    [{ a: { $all: 1 } }, ['a', '$all'], 'a list'],
    [{ a: { $not: 1 } }, ['a', '$not'], 'operators'],
    [{ a: { $exists: 'no' } }, ['a', '$exists'], 'true or false'],
    [{ a: { $size: -1 } }, ['a', '$size'], 'a whole number'],
    [{ a: { $elemMatch: 1 } }, ['a', '$elemMatch'], 'expected fields'],
    [{ a: { $options: 'i' } }, ['a', '$options'], 'no $regex'],
    [{ a: { $regex: 'a', $options: 'g' } }, ['a', '$regex'], 'options among'],
    [{ a: { $regex: '(a)\\1' } }, ['a', '$regex'], 'back-references'],
    [{ a: { $gt: { $feild: 'b' } } }, ['a', '$gt'], '$field'],
    [{ a: { $gt: { $field: 1 } } }, ['a', '$gt', '$field'], 'the path of a field'],
    [{ a: { $lt: Number.POSITIVE_INFINITY } }, ['a', '$lt'], 'finite'],
    [{ 'a..b': 1 }, ['a..b'], 'empty step'],
    [parseJson(`${'{"a":'.repeat(101)}1${'}'.repeat(101)}`), [], 'more than 100 levels'],
  ])('%j is refused at %j', (spec, path, words) => {
    const [finding, ...others] = findingsOf((report) => parseWhere(spec, 'local', report))
    expect([finding?.path, finding?.warning, others]).toEqual([path, undefined, []])
    expect(`${finding?.cause} ${finding?.fix}`).toContain(words)
  })
})

describe('on', () => {
  test.each<[Record<string, string>, JsonObject, JsonObject, boolean]>([
    [{ customerId: 'id' }, { id: 1 }, { customerId: 1 }, true],
    [{ customerId: 'id' }, { customerId: 1 }, { id: 1 }, false],
    [{ a: 'a' }, { a: null }, { a: null }, false],
    [{ a: 'a' }, { a: [1] }, { a: 1 }, false],
    [{ a: 'a', b: 'b' }, { a: 1, b: 1 }, { a: 1, b: 2 }, false],
    [{ 'a.b': 'c.0' }, { c: [1] }, { a: { b: 1 } }, true],
    [{ 'a.b': 'c.0' }, { c: { 0: 1 } }, { a: { b: 1 } }, true],
    [{ 'a.b': 'c' }, { c: 1 }, { a: [{ b: 1 }] }, false],
    [{ '007': '2024' }, { 2024: 1 }, { '007': 1 }, true],
    [{ $x: '' }, { '': 1 }, { $x: 1 }, true],
  ])('%j of parent %j and child %j is %s', (spec, parent, child, expected) => {
    expect(compile(on(spec))(parent, child)).toBe(expected)
  })

  test('a path with an empty step is refused', () => {
    expect(findingsOf((report) => parseOn({ a: 'b.' }, report))).toMatchObject([{ path: ['a'] }])
  })
})

test('a path of any length leads to a missing field', () => {
  const passes = compile(where({ [Array(50_000).fill('a').join('.')]: null }))
  expect(passes({}, { a: [{ a: 1 }] })).toBe(true)
})
