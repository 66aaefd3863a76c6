import { Decimal128, Long } from 'mongodb'
import { describe, expect, test } from 'vitest'
import { keyCodeOfText } from '../../model/key.ts'
import { silentLogger } from '../../model/logger.ts'
import type { Exposure, LinkLists, Table } from '../store.ts'
import { createExposed } from './indexer.ts'
import { newMongoSite } from './testing/site.ts'

const exposure: Exposure = {
  name: '__sink_shop1234_users',
  valueIndexes: [[['a'], ['b', 'c']], [['list', 0]]],
  links: ['posts'],
}

function code(id: number | string): string {
  return keyCodeOfText(`{"id":${id}}`) as string
}

async function setUp() {
  const site = newMongoSite()
  const warnings: string[] = []
  const half = await site.open({ logger: { ...silentLogger, warn: (_, text) => warnings.push(text) } })
  const table = await half.store.table({ name: 'first', exposure, indexes: [{ multi: false }] })
  const put = (id: number | string, value: string | null, into = table): Promise<void> =>
    half.write({
      writes: [
        value === null
          ? { table: into, key: code(id), value }
          : { table: into, key: code(id), value, terms: ['x'] },
      ],
    })
  const relink = (id: number, lists: LinkLists): Promise<void> =>
    half.write({ writes: [], relinks: [{ table, key: code(id), lists }] })
  return { site, half, table, put, relink, warnings, sink: site.outside.collection(exposure.name) }
}

async function valuesOf(table: Table): Promise<string[]> {
  return (await table.scan({ rowsMax: 99 })).map(({ value }) => value)
}

describe('outside readers', () => {
  test('find a record by its key, its fields and its links, each with an index', async () => {
    const { put, relink, sink, warnings } = await setUp()
    await put(1, '{"a":"x","big":9007199254740993,"exact":0.12345678901234567890123,"b":{"c":[1.5,null]}}')
    await relink(1, new Map([['posts', [code(7), code('"eight"')]]]))
    for (const filter of [{ __pk: { id: 1 } }, { 'value.a': 'x' }, { 'dependency.posts.__pk': { id: 7 } }]) {
      const { __pk, value, dependency } = (await sink.findOne(filter)) ?? expect.unreachable()
      expect({ __pk, value, dependency }).toEqual({
        __pk: { id: 1 },
        value: {
          a: 'x',
          big: Long.fromString('9007199254740993'),
          exact: Decimal128.fromString('0.12345678901234567890123'),
          b: { c: [1.5, null] },
        },
        dependency: { posts: [{ __pk: { id: 7 } }, { __pk: { id: 'eight' } }] },
      })
      expect(JSON.stringify((await sink.find(filter).explain()).queryPlanner.winningPlan)).toContain('IXSCAN')
    }
    expect(warnings).toEqual([])
  })

  test('find nothing of a remembered deletion', async () => {
    const { table, put, relink, sink } = await setUp()
    for (const id of [1, 2]) {
      await put(id, '{"a":1}')
      await relink(id, new Map([['posts', [code(7)]]]))
      await put(id, '')
      await relink(id, new Map([['posts', [code(8)]]]))
    }
    const traces = [{ __pk: { id: 1 } }, { value: { $exists: true } }, { dependency: { $exists: true } }]
    expect([await sink.countDocuments({ $or: traces }), await valuesOf(table)]).toEqual([0, ['', '']])
  })

  test('see what BSON can hold of an odd record, whose text comes back unchanged', async () => {
    const { half, table, put, sink, warnings } = await setUp()
    const texts = [
      '{ "$set": {"$inc":1}, "a.b": 1, "": 2, "_id": [1], "__proto__": {"x":1}, "_bsontype": "Long", "d":1, "d":2 }',
      '{"ref":{"$ref":1,"$id":2},"other":{"$db":"x"},"lone":"\\ud800"}',
      '{"nul\\u0000":1}',
      `{"deep":${'['.repeat(5000)}${']'.repeat(5000)}}`,
      `{"huge":1e99999,"long":${'7'.repeat(50)},"zero":-0.0}`,
      '{"a":[1,2],"b":[{"c":1}],"kept":true}',
      '{"a":[3,4],"b":{"c":[1]}}',
      '{"list":[{"0":1}]}',
      `{"wide":[${'0,'.repeat(1_200_000)}0]}`,
      JSON.stringify({ a: [...Array(20_000).keys()], trimmed: true }),
      JSON.stringify({ a: [...Array(1000).keys()], b: { c: 'x'.repeat(10_000) }, trimmed: true }),
    ]
    const keys = texts.map((_, id) => code(id))
    await half.write({ writes: texts.map((value, id) => ({ table, key: code(id), value })) })
    expect((await table.get(keys)).map((row, id) => row?.value === texts[id])).toEqual(texts.map(() => true))
    expect(await sink.countDocuments({ 'value.d': 2, 'value._bsontype': 'Long' })).toBe(1)
    expect(await sink.findOne({ __pk: { id: 5 } })).toMatchObject({
      value: { a: [1, 2], kept: true },
      __incomplete: true,
    })
    expect(await sink.countDocuments({ 'value.trimmed': true, 'value.a': { $exists: false } })).toBe(2)
    expect(warnings.filter((text) => text.includes('are arrays'))).toHaveLength(1)
    await put(5, '{"a":1}')
    expect(await sink.findOne({ __pk: { id: 5 } })).not.toHaveProperty('__incomplete')
  })

  test('cannot make a write fail with a rule of their own', async () => {
    const { site, half, table, sink } = await setUp()
    await site.outside.command({ collMod: exposure.name, validator: { 'value.bad': { $exists: false } } })
    const writes = Array.from({ length: 40 }, (_, id) => ({ table, key: code(id), value: '{"bad":1}' }))
    await half.write({ writes })
    expect([(await valuesOf(table)).length, await sink.countDocuments({ __incomplete: true })]).toEqual([
      40, 40,
    ])
  })

  test('see different keys as different, also where BSON would not', async () => {
    const { table, put } = await setUp()
    const ids = [
      '1152921504606847000',
      '1152921504606846976',
      '9.313225746154785e-10',
      '9.31322574615478515625e-10',
    ]
    ids.push(
      '"\\ud800"',
      '"\\ud801"',
      '1e99999',
      '"1e99999"',
      '[1,2]',
      '[2,1]',
      '{"$a.b":1}',
      '{"$ref":1}',
      '{"\\u0000":1}',
      '{}',
    )
    for (const id of ids) await put(id, '{}')
    expect(await valuesOf(table)).toHaveLength(ids.length)
  })
})

describe('links', () => {
  test('outlast a put but not a delete, and need a row', async () => {
    const { half, table, put, relink } = await setUp()
    const lists = new Map([
      ['posts', [code(7)]],
      ['a.b', null],
    ])
    for (const id of [1, 2, 3]) await put(id, '{}')
    for (const id of [1, 2, 4]) await relink(id, lists)
    await put(1, '{"a":2}')
    const again = [null, '{}'].map((value) =>
      value ? { table, key: code(2), value } : { table, key: code(2), value: null },
    )
    await half.write({
      writes: [...again, { table, key: code(5), value: '{}' }],
      relinks: [{ table, key: code(5), lists }],
    })
    expect(await table.getLinks?.([1, 2, 3, 4, 5].map(code))).toEqual([
      lists,
      undefined,
      undefined,
      undefined,
      lists,
    ])
    expect(await table.get([code(4)])).toEqual([undefined])
  })

  test('are left out, with a warning, where a list is too long', async () => {
    const { table, put, relink, sink, warnings } = await setUp()
    const long = Array.from({ length: 2000 }, (_, id) => code(`"${'k'.repeat(1000)}${id}"`))
    await put(1, '{}')
    await relink(1, new Map(Object.entries({ posts: long, likes: [code(1)] })))
    expect(await table.getLinks?.([code(1)])).toEqual([
      new Map(Object.entries({ posts: null, likes: [code(1)] })),
    ])
    expect((await sink.findOne())?.dependency).toEqual({ likes: [{ __pk: { id: 1 } }] })
    expect(warnings).toEqual([expect.stringContaining('"posts" is too long')])
  })
})

describe('the name', () => {
  test('passes to a newer table, and the older one stays usable', async () => {
    const { site, half, table, put, sink } = await setUp()
    const spec = { name: 'first', indexes: [{ multi: false }] }
    const [finder, writer] = [await half.store.table(spec), await half.store.table(spec)]
    await put(1, '{"a":"old"}')
    const newer = await (await site.open()).store.table({ name: 'second', exposure })
    await put(1, '{"a":"new"}', newer)
    await put(2, '{"a":"late"}', writer)
    const old = ['{"a":"old"}', '{"a":"late"}']
    expect(await valuesOf(table)).toEqual(old)
    expect((await finder.find(0, [{ from: 'a', to: 'z' }], 9))[0]?.rows).toHaveLength(2)
    expect(await valuesOf(await half.store.table({ ...spec, exposure }))).toEqual(old)
    await half.store.drop('first')
    expect(await sink.distinct('value.a')).toEqual(['new'])
    expect(await site.outside.listCollections({ name: { $regex: 'rows' } }).toArray()).toEqual([])
  })

  test('is taken once when several processes make the table at once', async () => {
    const { site, table, put, sink } = await setUp()
    await put(1, '{}')
    const halves = await Promise.all([1, 2, 3, 4].map(() => site.open()))
    await Promise.all(
      halves.map(async (half, id) => {
        const newer = await half.store.table({ name: 'second', exposure })
        await half.write({ writes: [{ table: newer, key: code(id), value: '{}' }] })
      }),
    )
    expect([await sink.countDocuments(), await valuesOf(table)]).toEqual([4, ['{}']])
  })

  test('is adopted from an empty collection, with its indexes', async () => {
    const site = newMongoSite()
    const sink = site.outside.collection(exposure.name)
    await sink.createIndex({ __pk: 1 }, { unique: true, name: 'theirs' })
    const created = async (): Promise<boolean[]> =>
      (await createExposed(site.settings, [exposure])).map(({ created }) => created)
    expect(await created()).toEqual([false, true, true, true])
    const half = await site.open()
    await half.write({
      writes: [{ table: await half.store.table({ name: 't', exposure }), key: code(1), value: '{}' }],
    })
    expect([await sink.countDocuments(), await sink.indexExists('theirs')]).toEqual([1, true])
    expect(await created()).toEqual([false, false, false, false])
  })

  test('is refused while it holds the documents of somebody else', async () => {
    const { site, half } = await setUp()
    const theirs = site.outside.collection('theirs')
    await theirs.insertOne({ __pk: { id: 1 }, value: {} })
    await expect(createExposed(site.settings, [{ ...exposure, name: 'theirs' }])).rejects.toThrow(
      'did not write',
    )
    const open = (): Promise<Table> =>
      half.store.table({ name: 't', exposure: { ...exposure, name: 'theirs' } })
    await expect(open()).rejects.toThrow(/theirs" holds documents that Millrace did not write\.\n.*rename/)
    await half.store.drop('t')
    expect([await theirs.countDocuments(), (await theirs.indexes()).length]).toEqual([1, 1])
    await theirs.rename('kept')
    expect(await valuesOf(await open())).toEqual([])
    const other = await site.open({ namespace: 'other' })
    await expect(other.store.table({ name: 't', exposure })).rejects.toThrow('another namespace')
  })
})
