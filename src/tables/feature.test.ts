import { describe, expect, test } from 'vitest'
import { stringifyJson } from '../model/json.ts'
import { describeBlueprint } from '../project/blueprint.ts'
import { loadSettings } from '../project/load.ts'
import { ProjectRig } from '../sources/testing/rig.ts'

const READINGS = { topics: ['plant/{machine}/temp'], to: 'readings' }

const all = async (items) => {
  const list = []
  for await (const item of items) list.push(item)
  return list
}
const publish = (rig, topic, ...payloads) =>
  rig.call((millrace) => millrace.insert({ table: 't', topic, payloads }))
const status = async (rig) =>
  (await rig.call((millrace) => millrace.status())).stages.find(({ name }) => name === 't')

describe('the settings', () => {
  test.each([
    [{ _t: {} }, 'tables._t bad-name'],
    [{ t: {}, T: {} }, 'differ only in letter case'],
    [{ 'a b': { to: 's' } }, 'bad-name'],
    [{ t: { to: 'a b' } }, 'tables.t.to bad-name'],
    [{ t: { to: 's' }, u: { to: 's' } }, 'two-writers'],
    [{ t: { topics: ['a/#/b'] } }, 'is not a topic filter'],
    [{ t: { topics: 'a/x{y}' } }, 'is not a topic filter'],
    [{ t: { topics: ['{a}/{A}'] } }, 'captures one field twice'],
    [{ t: { topics: ['a/{id}'] } }, 'belongs to a built-in field'],
    [{ t: { topics: ['a/#'] }, u: { topics: ['a/{b}'] } }, 'shadowed-topic'],
    [{ t: { fields: { a: 'intger' } } }, 'expected a type'],
    [{ t: { fields: { a: 'integer(4)' } } }, 'bad-length'],
    [{ t: { fields: { a: 'bit', A: 'bit' } } }, 'duplicate-name'],
    [{ t: { fields: { mqtt_a: 'bit' } } }, 'an input service has taken'],
    [{ t: { retention: '1.5d' } }, 'a whole number with its unit'],
    [{ t: { ...READINGS, key: 'machin' } }, 'Did you mean "machine"?'],
    [{ t: { ...READINGS, key: 'source_payload.id' } }, 'with a "jsonToTableFields" step'],
    [{ t: { key: 'id' } }, 'key-without-stream'],
    [{ t: { output: 'nothing' } }, 'unknown-field'],
  ])('refuse %j', async (tables, reason) => {
    await expect(loadSettings({ tables })).rejects.toThrow(reason)
  })

  test('refuse a table that is too wide', async () => {
    const fields = Object.fromEntries(Array.from({ length: 980 }, (_, at) => [`f${at}`, 'bit']))
    await expect(loadSettings({ tables: { t: { fields } } })).rejects.toThrow('too-many-fields')
  })

  test('are described, with a warning if no broker serves the topics', async () => {
    const steps = [{ jsonToTableFields: { c: { path: 'source_payload.c', type: 'double' } } }]
    const t = { ...READINGS, key: 'Machine', steps, output: 'c', retention: '6mo' }
    const { blueprint, warnings } = await loadSettings({ tables: { t, bare: null } })
    expect(describeBlueprint(blueprint).filter(Boolean)).toEqual([
      'table t takes plant/{machine}/temp',
      '  sets c from source_payload.c',
      '  subscribers get the field c',
      '  writes the stream readings, keyed by machine',
      '  keeps records for 6 months',
      'table bare takes inserts',
    ])
    expect(warnings.map(({ code }) => code)).toEqual(['no-broker'])
  })

  test('stop the start if a field of a table with records changes its type', async () => {
    const rig = new ProjectRig({ tables: { t: { fields: { a: 'integer' } } } })
    await publish(rig, undefined, 'x')
    await rig.catchUp()
    rig.settings = { tables: { t: { fields: { a: 'json' } } } }
    await expect(rig.start()).rejects.toThrow('is integer, and cannot become json')
  })
})

test.each([[1], ['text'], [null], [[]]])('an insert refuses %j as a record', async (record) => {
  const rig = new ProjectRig({ tables: { t: null } })
  const inserting = rig.call((millrace) => millrace.insert({ table: 't', records: [record] }))
  await expect(inserting).rejects.toThrow('records.0: expected a JSON object')
})

describe('a table with "to"', () => {
  test('queues a payload of any depth as an entry that can be printed', async () => {
    const rig = new ProjectRig({ tables: { t: READINGS } })
    await publish(rig, undefined, '['.repeat(20_000) + ']'.repeat(20_000))
    await rig.catchUp()
    const entries = await rig.call((millrace) => all(millrace.errors()))
    expect(stringifyJson(entries)).toContain('more than 100 levels')
  })

  test('writes each record once, as a create keyed by its id', async () => {
    const rig = new ProjectRig({ tables: { t: READINGS } })
    await publish(rig, 'plant/m1/temp', '{"c": 21.50, "n": 12345678901234567890}', 'warm')
    expect(await status(rig)).toMatchObject({ kind: 'table', state: 'stopped', lag: 2 })
    await rig.catchUp()
    await rig.start()
    await rig.call((millrace) => millrace.renameTable({ table: 't', name: 'u' }))
    await rig.call((millrace) => millrace.insert({ table: 'u', records: [{ source_payload: { c: 1 } }] }))
    await rig.idle()
    const messages = await rig.messages('readings')
    expect(messages).toMatchObject([
      { key: { id: 1 }, op: 'c', before: null, after: { id: 1, topic: 'plant/m1/temp', machine: 'm1' } },
      { key: { id: 2 }, after: { source_payload: 'warm', error: false } },
      { key: { id: 3 }, after: { source_payload: { c: 1 }, topic: null } },
    ])
    expect(messages[0].text).toContain('"source_payload":{"c":21.50,"n":12345678901234567890}')
    expect(messages[0].after.create_ts).toMatch(/^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}Z$/)
    expect(await status(rig)).toMatchObject({ state: 'running', lag: 0, counts: { received: 3, sent: 3 } })
  })

  test("gives a view each machine's latest reading, and queues what its stream refuses", async () => {
    const rig = new ProjectRig({
      tables: { t: { ...READINGS, key: 'machine', fields: { machine: 'integer' } } },
      views: { latest: { from: 'readings' } },
    })
    await publish(rig, 'plant/1/temp', '1', '2')
    await publish(rig, 'plant/none/temp', '3')
    await publish(rig, 'plant/2/temp', '4', '['.repeat(50_000) + ']'.repeat(50_000))
    await rig.catchUp()
    expect(await rig.call((millrace) => all(millrace.dump({ view: 'latest' })))).toMatchObject([
      { machine: 1, source_payload: 2 },
      { machine: 2, source_payload: 4 },
    ])
    const errors = await rig.use(async ({ context }) => (await all(context.runtime.queue.pages({}))).flat())
    expect(errors.map(({ file, line }) => `${file}:${line}`)).toEqual(['t:3', 't:5'])
  })

  test('keeps taking records while it is paused, and starts another stream from its first record', async () => {
    const rig = new ProjectRig({ tables: { t: READINGS } })
    await rig.start()
    await rig.call((millrace) => millrace.pause({ name: 't' }))
    await publish(rig, undefined, ...Array(1500).fill('x'))
    await rig.idle()
    expect(await status(rig)).toMatchObject({ state: 'paused', lag: 1500 })
    await rig.call((millrace) => millrace.resume({ name: 't' }))
    await rig.catchUp()
    rig.settings = { tables: { t: { to: 'other' } } }
    await rig.catchUp()
    const ids = Array.from({ length: 1500 }, (_, at) => at + 1)
    for (const stream of ['readings', 'other'])
      expect((await rig.messages(stream)).map(({ key }) => key.id)).toEqual(ids)
  })
})

test('the operations list, show and read tables', async () => {
  const rig = new ProjectRig({ tables: { t: READINGS } })
  await publish(rig, 'plant/m1/temp', 'a', 'b')
  await rig.call(async (millrace) => {
    const summary = { name: 't', records: 2, errors: 0, retention: 'for ever', ...READINGS }
    expect(await millrace.tables()).toEqual({ tables: [summary] })
    const { fields } = await millrace.table({ table: 'T' })
    expect(fields.at(-1)).toEqual({
      name: 'machine',
      type: 'varchar',
      nullable: true,
      indexed: false,
      builtIn: false,
    })
    const records = await all(millrace.records({ table: 't', newest: true }))
    expect(records.map((record) => record.source_payload)).toEqual(['b', 'a'])
    expect(await millrace.record({ table: 't', id: 1 })).toEqual(records[1])
    await expect(millrace.record({ table: 't', id: 3 })).rejects.toThrow('unknown-record')
    await expect(millrace.record({ table: 't', id: 'x' })).rejects.toThrow('bad-ids')
    expect(await millrace.tableSteps({ table: 't' })).toEqual({ steps: [] })
    await expect(millrace.trySteps({ table: 't', script: '' })).rejects.toThrow('no step has a script')
    await expect(millrace.trySteps({ table: 't', script: '', all: true })).rejects.toThrow('not saved')
    await expect(millrace.trySteps({ table: 't', step: 1 })).rejects.toThrow('without "script"')
    const query = 'SELECT count(*) AS n FROM t WHERE machine = :machine'
    expect(await millrace.sql({ query, params: { machine: 'm1' } })).toMatchObject({ rows: [{ n: 2 }] })
    await millrace.rerunSteps({ table: 't' })
    expect((await millrace.table({ table: 't' })).progress).toMatchObject({ state: 'done', records: 2 })
    await expect(millrace.insert({ table: 't' })).rejects.toThrow('neither "records" nor "payloads"')
    await expect(millrace.insert({ table: 't', payloads: ['x'], topic: 'a/+' })).rejects.toThrow('bad-topic')
    await expect(millrace.table({ table: 'nothing' })).rejects.toThrow('unknown-table')
  })
})
