import { describe, expect, test } from 'vitest'
import { type JsonObject, parseJson, stringifyJson } from '../../model/json.ts'
import { limitsSettings } from '../../model/limits.ts'
import { alter, create, insert, recordsIn, TablesRig } from '../testing/rig.ts'
import { stepsOf, stepsSettings } from './settings.ts'
import type { Step } from './step.ts'
import { fields, messagesOf, toFields, toJson, toTable } from './testing/rig.ts'

describe('jsonToTableFields', () => {
  test('follows each kind of path, keeps numbers exact, and needs no promise', async () => {
    const engine = await new TablesRig().open()
    const pairs = {
      big: ['source_payload.big', 'bigint'],
      price: ['SOURCE_PAYLOAD.price', 'number'],
      tiny: ['source_payload.list[0].tiny', 'double'],
      last: ['source_payload.list[last]', 'varchar'],
      before: ['source_payload.list[last-1]', 'bit'],
      odd: ['source_payload["a.\\"b"]', 'json'],
      single: [`source_payload['a."b'][0]`, 'integer'],
      dotted: ['source_payload."a.\\"b"[0]', 'integer'],
      inherited: ['source_payload.constructor', 'json'],
      again: ['tiny', 'json'],
    } satisfies Parameters<typeof toFields>[0]
    const table = await create(engine, 't', { steps: [toFields(pairs)] })
    const payload =
      '{"big":9007199254740993,"price":0.12345678901234567890123,"list":[{"tiny":1e-20},true,"z"],"a.\\"b":[1]}'
    expect(engine.transforms.apply(table, { tableId: table.id, row: new Map() })).toBeUndefined()
    await insert(engine, 't', { source_payload: payload })
    const [record] = recordsIn(engine, 't') as [JsonObject]
    expect(stringifyJson(Object.keys(pairs).map((name) => record[name]))).toBe(
      '[9007199254740993,0.12345678901234567890123,1e-20,"z",true,[1],1,1,null,1e-20]',
    )
    expect(record).toMatchObject({ error: false, log: null, debug: null, metadata: null })
  })

  test('a value that does not fit costs its own field, and a path to nowhere changes nothing', async () => {
    const engine = await new TablesRig().open()
    const step = toFields({ a: ['source_payload.a', 'integer'], b: ['source_payload.b', 'integer'] })
    await create(engine, 't', { steps: [{ ...step, name: 'split' }] })
    await insert(
      engine,
      't',
      { source_payload: { a: 'fast', b: 2 } },
      { source_payload: { b: null }, a: 5, b: 6 },
      { source_payload: 'no JSON' },
      { source_payload: { $binary: '/wA=' } },
    )
    const [unfit, given, text, bytes] = recordsIn(engine, 't')
    expect(unfit).toMatchObject({ source_payload: { a: 'fast', b: 2 }, a: null, b: 2, error: true })
    expect(unfit?.log).toEqual({
      errors: [
        {
          transformStepNumber: 1,
          transformStepName: 'split',
          transformStepMethod: 'jsonToTableFields',
          errorMessage: 'the integer field "a" cannot hold "fast": it is of another type, or out of range.',
        },
      ],
    })
    expect(given).toMatchObject({ a: 5, b: null, error: false })
    expect([text?.source_payload, bytes?.source_payload]).toEqual(['no JSON', { $binary: '/wA=' }])
    for (const record of [text, bytes])
      expect(messagesOf(record)).toEqual(['"source_payload" is not JSON, so no path leads into it.'])
    expect(engine.reader.tally(engine.catalog.get('t')).errors).toBe(3)
  })

  test('a whole payload is copied as it was published', async () => {
    const engine = await new TablesRig().open()
    const step = toFields({ text: ['source_payload', 'lvarchar'], raw: ['source_payload', 'lvarbinary'] })
    await create(engine, 't', { steps: [step] })
    await insert(engine, 't', { source_payload: '{ "a": 1.0 }' })
    expect(recordsIn(engine, 't')).toMatchObject([{ text: '{ "a": 1.0 }', raw: btoa('{ "a": 1.0 }') }])
  })

  test('what steps add is bounded in depth and in size', async () => {
    const engine = await new TablesRig().open({ limits: limitsSettings.parse({ documentSize: '10KiB' }) })
    const doubling = Array.from({ length: 40 }, (_, at) => toJson({ doc: `doc.k${at}` }))
    await create(engine, 't', { steps: [toFields({ doc: ['source_payload.doc', 'json'] }), ...doubling] })
    const nested = (depth: number) => ({ source_payload: `{"doc":${'['.repeat(depth)}${']'.repeat(depth)}}` })
    await insert(engine, 't', { source_payload: { doc: { a: 1 } } }, nested(101), nested(50_000))
    const logs = engine.file.database.all<[string]>('SELECT log FROM t ORDER BY id')
    expect(logs.map(([log]) => JSON.parse(log).errors[0].errorMessage)).toEqual([
      'with "doc", the steps would add more than limits.documentSize (10 KiB) for one record.',
      'the value for "doc" is nested deeper than limits.nesting (100).',
      'a value is nested too deeply.',
    ])
  })
})

describe('tableFieldsToJson', () => {
  test('makes what is missing on the way, and refuses a document of another shape', async () => {
    const engine = await new TablesRig().open()
    await create(engine, 't', {
      fields: fields({ n: 'bigint', word: 'varchar', out: 'json' }),
      steps: [toJson({ n: 'out.list[2].n', word: 'out.__proto__' }), toJson({ word: 'out.list[last].w' })],
    })
    await insert(
      engine,
      't',
      { n: parseJson('9007199254740993'), word: 'x' },
      { word: 'y', out: { list: 3 } },
    )
    const [made, refused] = recordsIn(engine, 't')
    expect(stringifyJson(made?.out)).toBe(
      '{"list":[null,null,{"n":9007199254740993,"w":"x"}],"__proto__":"x"}',
    )
    expect(stringifyJson(refused?.out)).toBe('{"list":3,"__proto__":"y"}')
    expect(messagesOf(refused)).toEqual([
      '"out.list[2].n" cannot be written: "out" has another shape.',
      '"out.list[last].w" cannot be written: "out" has another shape.',
    ])
  })

  test('gives a payload to a record that has none, and never changes one', async () => {
    const engine = await new TablesRig().open()
    await create(engine, 't', {
      steps: [toJson({ a: ['source_payload.a', 'integer'], b: ['source_payload.b', 'integer'] })],
    })
    await insert(engine, 't', { a: 1, b: 2 }, { a: 1, source_payload: { own: true } })
    const [made, kept] = recordsIn(engine, 't')
    expect([made?.source_payload, made?.error]).toEqual([{ a: 1, b: 2 }, false])
    expect([kept?.source_payload, kept?.error]).toEqual([{ own: true }, true])
  })
})

test('overwrites are noted in debug only if the table asks for that', async () => {
  const engine = await new TablesRig().open()
  await create(engine, 't', {
    fields: fields({ a: 'integer', out: 'json' }),
    steps: [toFields({ a: 'source_payload.a' }), toJson({ a: 'out.a' })],
  })
  const overwritten = { source_payload: { a: 2 }, a: 1, out: { a: 'old' } }
  await insert(engine, 't', overwritten)
  await alter(engine, 't', { logsOverwrites: true })
  await insert(engine, 't', overwritten, { source_payload: { a: 2 }, a: 2, out: { b: 1 } })
  expect(recordsIn(engine, 't').map(({ debug }) => debug)).toEqual([
    null,
    [
      { debugSource: 'transformSteps', transformStepName: 'step1', message: 'overwrote "a", which was 1' },
      {
        debugSource: 'transformSteps',
        transformStepName: 'step2',
        message: 'overwrote "out.a", which was "old"',
      },
    ],
    null,
  ])
})

describe('jsonToDifferentTableFields', () => {
  test("makes the target, sets the source fields, and runs the target's steps", async () => {
    const engine = await new TablesRig().open()
    await create(engine, 't', {
      steps: [
        toTable('alarms', {
          source_payload: 'source_payload.alarm',
          level: ['source_payload.level', 'tinyint'],
        }),
      ],
    })
    await alter(engine, 'alarms', {
      fields: [{ name: 'code', type: 'varchar', nullable: false }],
      steps: [toFields({ code: 'source_payload.code' })],
    })
    const payloads = [{ level: 300 }, { level: 3, alarm: { code: 'E1' } }, { level: 4 }]
    await insert(engine, 't', ...payloads.map((source_payload) => ({ source_payload })))
    expect(recordsIn(engine, 't').map(({ error }) => error)).toEqual([true, false, false])
    const origin = { source_database: 'faircom', source_owner: 'admin', source_table: 't' }
    expect(recordsIn(engine, 'alarms')).toMatchObject([
      { ...origin, source_id: 2, level: 3, code: 'E1', error: false },
      { ...origin, source_id: 3, level: 4, code: null, error: true },
    ])
  })

  test('one record leads to a bounded number of others', async () => {
    const engine = await new TablesRig().open()
    const fan = (table: string): Step[] => Array(20).fill(toTable(table, { metadata: 'metadata' }))
    await create(engine, 'a', { steps: fan('b') })
    await alter(engine, 'b', { steps: fan('c') })
    await insert(engine, 'a', {})
    expect(recordsIn(engine, 'b').length + recordsIn(engine, 'c').length).toBe(256)
    expect(messagesOf(recordsIn(engine, 'b').at(-1))[0]).toContain('more than 256')
  })
})

test('steps that cannot run are refused with a cause and a fix, and add nothing', async () => {
  const engine = await new TablesRig().open()
  await create(engine, 't', { fields: fields({ speed: 'integer', out: 'json' }) })
  await create(engine, 'u', { steps: [toTable('t', { speed: 'source_payload' })] })
  await create(engine, 'v', { steps: [toTable('U', { metadata: 'metadata' })] })
  const cases: [Step, string][] = [
    [toFields({ sped: 'source_payload' }), 'Did you mean "speed"? To add the field, give it a type.'],
    [toFields({ speed: 'rpm' }), 'Did you mean "source_payload.rpm"?'],
    [toFields({ speed: 'source_paylod.rpm' }), 'Did you mean "source_payload"?'],
    [toFields({ speed: 'source_payload..a' }), 'is not a path'],
    [toFields({ speed: '$.a' }), 'is not a path'],
    [toFields({ speed: 'source_payload.*.a' }), 'is not a path'],
    [toFields({ out: 'speed.a' }), 'the integer field "speed" holds no JSON'],
    [toFields({ speed: ['out', 'double'] }), 'is integer, not double'],
    [toFields({ source_payload: 'out' }), 'cannot set the field "source_payload"'],
    [toFields({ mqtt_x: ['out', 'json'] }), 'begins with "mqtt_"'],
    [toFields({}), '0 fields are mapped'],
    [toJson({ speed: 'log.a' }), 'cannot set the field "log"'],
    [toJson({ speed: 'out[10000]' }), 'beyond item 9999'],
    [toTable('fresh', { a: 'speed' }), 'table "fresh" has no field "a"'],
    [toTable('fresh', { id: 'speed' }), 'cannot set the field "id"'],
    [toTable('_code', { metadata: 'out' }), 'is reserved'],
    [toTable('T', { speed: 'speed' }), 't → t.'],
    [toTable('v', { metadata: 'out' }), 't → v → u → t.'],
    [{ method: 'javascript', code: { package: 'none' } }, 'there is no code package "none"'],
  ]
  const { tables } = engine.catalog
  for (const [step, words] of cases) {
    const steps = [toFields({ extra: ['out', 'json'] }), step]
    await expect(alter(engine, 't', { steps })).rejects.toThrow(words)
  }
  expect(engine.catalog.tables.map(({ definition }) => definition)).toEqual(
    tables.map(({ definition }) => definition),
  )
})

test("the project file's forms become steps", () => {
  const settings = [
    { javascript: './x.js', name: 'mine' },
    { jsonToTableFields: { rpm: { path: 'source_payload.rpm', type: 'integer' } } },
    { tableFieldsToJson: { rpm: 'out.rpm' } },
    { jsonToDifferentTableFields: { table: 'other', fields: { rpm: 'rpm' } } },
  ]
  expect(stepsOf(stepsSettings.parse(settings))).toEqual([
    { name: 'mine', method: 'javascript', code: { file: './x.js' } },
    toFields({ rpm: ['source_payload.rpm', 'integer'] }),
    toJson({ rpm: 'out.rpm' }),
    toTable('other', { rpm: 'rpm' }),
  ])
  for (const step of [{ name: 'none' }, { ...settings[0], ...settings[1] }])
    expect(stepsSettings.safeParse([step]).error?.message).toContain('exactly one of')
})
