import { describe, expect, test } from 'vitest'
import { connect } from '../../storage/sqlite/driver.ts'
import { INPUT_SERVICES } from '../records/services.ts'
import { alter, create, declared, insert, recordsIn, TablesRig } from '../testing/rig.ts'
import { DEFAULT_RETENTION } from './table.ts'

const AUTOMATION = { tablesMax: 3, retention: DEFAULT_RETENTION }

const own = (name, type, rest = {}) => ({ name, type, owner: 'user', ...rest })
const names = (engine) => engine.catalog.tables.map(({ name }) => name)
const configure = (engine, topic, settings) =>
  engine.file.write(() => engine.topics.configure(topic, settings))
const remove = (engine, name) => engine.file.write(() => engine.editor.remove(engine.catalog.get(name)))
const tableOf = async (engine, topic) => (await engine.intake.route(topic, AUTOMATION)).table.name

describe('a table', () => {
  test("has FairCom's fields, types and indexes", async () => {
    const engine = await new TablesRig().open()
    const { fields } = await create(engine, 't')
    const types = fields.map(({ name, type, length }) => `${name} ${type}${length ? `(${length})` : ''}`)
    expect(types.sort()).toEqual([
      'changeid bigint',
      'create_ts timestamp',
      'debug json',
      'error bit',
      'id bigint',
      'log lvarchar',
      'metadata json',
      'mqtt_client_id integer',
      'mqtt_content_type varchar(65500)',
      'mqtt_correlation_data lvarbinary',
      'mqtt_expiry_seconds integer',
      'mqtt_forward_topic_id integer',
      'mqtt_packet_id integer',
      'mqtt_payload_format tinyint',
      'mqtt_published_qos tinyint',
      'mqtt_response_topic varchar(65500)',
      'mqtt_retain tinyint',
      'mqtt_sent_reason char(1)',
      'mqtt_topic_id integer',
      'mqtt_user_properties json',
      'source_payload variant',
    ])
    const sql = "SELECT i.name FROM pragma_index_list('t') l, pragma_index_info(l.name) i ORDER BY 1"
    expect(engine.file.database.all(sql).flat()).toEqual([
      'create_ts',
      'metadata',
      'mqtt_client_id',
      'mqtt_topic_id',
    ])
  })

  test.each([
    ['UPDATE t SET metadata = 1', 'cannot be updated'],
    ["UPDATE t SET source_payload = 'x'", 'cannot be updated'],
    ['DELETE FROM t', 'only retention'],
    ['DELETE FROM t WHERE id = 1', 'only retention'],
    ["REPLACE INTO t (id, create_ts) VALUES (1, '')", 'cannot be replaced'],
    ["INSERT INTO t (id, create_ts) VALUES (1, '') ON CONFLICT DO UPDATE SET error = 1", 'insert-only'],
  ])('refuses %s from any program, also after a rename', async (sql, reason) => {
    const engine = await new TablesRig().open()
    await create(engine, 'first')
    await insert(engine, 'first', { source_payload: 'kept' })
    await alter(engine, 'first', { name: 't' })
    const other = connect(engine.file.database.path)
    expect(() => other.exec(sql)).toThrow(reason)
    other.close()
    expect(recordsIn(engine, 't')).toMatchObject([{ id: 1, source_payload: 'kept', metadata: null }])
  })

  test('gains fields, also those of a new input service, without a record being written again', async () => {
    const rig = new TablesRig()
    const before = await rig.open()
    await create(before, 't')
    await insert(before, 't', ...Array.from({ length: 500 }, () => ({ source_payload: 'x'.repeat(2000) })))
    before.file.database.exec('PRAGMA wal_checkpoint(TRUNCATE)')
    await before.close()
    const modbus = { prefix: 'modbus_', fields: [{ name: 'modbus_unit', type: 'integer', indexed: true }] }
    const engine = await rig.open({ services: [...INPUT_SERVICES, modbus] })
    await alter(engine, 't', { fields: [{ name: 'rpm', type: 'integer' }] })
    const [, pagesWritten] = engine.file.database.first('PRAGMA wal_checkpoint')
    expect(pagesWritten).toBeLessThan(30)
    expect(recordsIn(engine, 't')[499]).toMatchObject({ id: 500, modbus_unit: null, rpm: null })
    expect((await create(engine, 'later')).field('modbus_unit')).toMatchObject({ owner: 'service' })
    await expect(insert(engine, 't', { modbus_unit: 1 })).rejects.toThrow('read-only-field')
    await expect(alter(engine, 't', { fields: [{ name: 'Modbus_x', type: 'bit' }] })).rejects.toThrow(
      '"modbus_"',
    )
  })

  test('takes names as text', async () => {
    const engine = await new TablesRig().open()
    const [name, field] = ['a"; DROP TABLE _tables; --', 'b") VALUES (1); é']
    await create(engine, name, { fields: [{ name: field, type: 'integer', indexed: true }] })
    await insert(engine, name, { [field]: 7 })
    await alter(engine, name, { name: `${name}'` })
    expect(recordsIn(engine, `${name}'`)[0][field]).toBe(7)
  })

  test.each(['', ' a', '_tables', 'sqlite_x', 'MQTT_Topic', 'a\nb', 'é'.repeat(33)])(
    'cannot be named %j',
    async (name) => {
      await expect(create(await new TablesRig().open(), name)).rejects.toThrow('bad-name')
    },
  )

  test('lets a field grow, and refuses all of a change that would shrink or retype one', async () => {
    const engine = await new TablesRig().open()
    await create(engine, 't', { fields: [{ name: 'a', type: 'varchar', length: 2 }] })
    await alter(engine, 't', { fields: [{ name: 'A', type: 'varchar', length: 4 }] })
    for (const a of [{ type: 'varchar', length: 3 }, { type: 'integer' }]) {
      const fields = [
        { name: 'b', type: 'bit' },
        { name: 'a', ...a },
      ]
      await expect(alter(engine, 't', { fields })).rejects.toThrow('field-conflict')
    }
    expect(engine.catalog.get('t').field('b')).toBeUndefined()
    expect(await insert(engine, 't', { a: 'four' })).toEqual([1])
  })

  test('is in memory as it is in the file, after changes and after a rollback', async () => {
    const rig = new TablesRig()
    const [engine, other] = [await rig.open(), await rig.open()]
    const { file, editor, topics } = engine
    const contents = ({ registry }) => {
      const { tables, bindings } = registry.exactCatalog()
      return [tables.map(({ id, name, definition }) => [id, name, definition]), [...bindings]]
    }
    const changes = [
      () => ['a', 'b', 'c'].map((topic) => topics.open(topic, AUTOMATION)),
      () => ['x/#', 'y/+', 'a'].map((topic) => topics.configure(topic, { table: 't', ratePerSecond: 1 })),
      () => [topics.remove('x/#'), topics.configure('x/#', { table: 't' })],
      () => editor.alter(editor.catalog.get('t'), { name: 'u', fields: [{ name: 'n', type: 'bit' }] }),
      () => editor.remove(editor.catalog.get('mqtt_msg_b')),
    ]
    for (const change of changes) {
      const before = contents(other)
      await expect(file.write(() => [change(), editor.create('')])).rejects.toThrow('bad-name')
      expect(contents(engine)).toEqual(before)
      await file.write(change)
      expect(contents(engine)).toEqual(contents(other))
      expect(contents(engine)).not.toEqual(before)
    }
  })

  test('has up to 1,000 fields', async () => {
    const engine = await new TablesRig().open()
    const fields = Array.from({ length: 980 }, (_, at) => ({ name: `f${at}`, type: 'bit' }) as const)
    await expect(create(engine, 't', { fields })).rejects.toThrow('too-many-fields')
    expect((await create(engine, 't', { fields: fields.slice(1) })).fields).toHaveLength(1000)
    await expect(alter(engine, 't', { fields })).rejects.toThrow('too-many-fields')
  })

  test('is seen by another process at once', async () => {
    const rig = new TablesRig()
    const [one, other] = [await rig.open(), await rig.open()]
    await create(one, 't')
    await insert(other, 't', {})
    await alter(one, 't', { name: 'u', fields: [{ name: 'n', type: 'integer' }] })
    expect([await insert(one, 'u', {}), await insert(other, 'u', { n: 1 })]).toEqual([[2], [3]])
  })
})

describe('the project file', () => {
  test('keeps its table through a rename, a restart, and its own change of the name', async () => {
    const rig = new TablesRig()
    const open = (name) => rig.open({ declarations: [declared(name, { topics: ['a/#'] })] })
    const first = await open('old')
    await insert(first, 'old', {})
    await alter(first, 'old', { name: 'new' })
    await expect(create(first, 'old')).rejects.toThrow('table-exists')
    for (const name of ['old', 'new']) {
      const engine = await open(name)
      expect([names(engine), await tableOf(engine, 'a/b')]).toEqual([['new'], 'new'])
      expect(recordsIn(engine, 'new')).toHaveLength(1)
    }
    // A process that still runs by the earlier file.
    expect(first.registry.exactCatalog().route('a/c')?.table.name).toBe('new')
  })

  test.each([
    ['old', 'new'],
    ['new', 'old'],
  ])('gets a new table for an earlier name, once it lists %s and %s', async (...both) => {
    const rig = new TablesRig()
    const first = await rig.open({ declarations: [declared('old')] })
    const { id } = await alter(first, 'old', { name: 'new' })
    expect(() => first.catalog.get('old')).toThrow('Did you mean "new"?')
    const { catalog } = await rig.open({ declarations: both.map((name) => declared(name)) })
    expect([catalog.declared('new').id, catalog.declared('old').name]).toEqual([id, 'old'])
  })

  test('can take back an edit of a field, which meanwhile does not touch a process that runs', async () => {
    const rig = new TablesRig()
    const open = (rest) =>
      rig.open({ declarations: [declared('t', { fields: [own('s', 'varchar', rest)] })] })
    const running = await open({ length: 2 })
    await insert(await open({ length: 4, nullable: false }), 't', { s: 'four' })
    for (const engine of [running, await open({ length: 2 })]) {
      await insert(engine, 't', {})
      await expect(insert(engine, 't', { s: 'four' })).rejects.toThrow('it has 4 bytes')
    }
    const fields = [{ name: 's', type: 'varchar', length: 9 }]
    await expect(alter(running, 't', { fields })).rejects.toThrow('set-in-file')
    expect(recordsIn(running, 't').map(({ s }) => s)).toEqual(['four', null, null])
  })

  test('can change the type of a field while the table is empty', async () => {
    const rig = new TablesRig()
    const open = (type) =>
      rig.open({ declarations: [declared('t', { fields: [own('n', type, { indexed: true })] })] })
    await open('varchar')
    const engine = await open('integer')
    await insert(engine, 't', { n: '7' })
    expect(engine.file.database.all('SELECT typeof(n) FROM t INDEXED BY _1_by_n WHERE n = 7')).toEqual([
      ['integer'],
    ])
    await expect(open('varchar')).rejects.toThrow('field-conflict')
  })

  test('loses nothing that is taken out of it', async () => {
    const rig = new TablesRig()
    const first = await rig.open({ declarations: [declared('t', { fields: [own('n', 'integer')] })] })
    await insert(first, 't', { n: 1 })
    await expect(remove(first, 't')).rejects.toThrow('is in the project file')
    const engine = await rig.open()
    expect([recordsIn(engine, 't')[0].n, engine.catalog.get('t').retention]).toEqual([1, 'forever'])
    await remove(engine, 't')
    expect(names(engine)).toEqual([])
  })

  test('has the last word on what it sets', async () => {
    const retention = { period: 2, unit: 'week' }
    const engine = await new TablesRig().open({ declarations: [declared('t', { retention }), declared('u')] })
    await expect(alter(engine, 't', { retention: 'forever' })).rejects.toThrow('set-in-file')
    expect((await alter(engine, 'u', { retention })).retention).toEqual(retention)
  })
})

describe('a topic', () => {
  test('gets a table of its own, until the limit', async () => {
    const engine = await new TablesRig().open({ declarations: [declared('t', { topics: ['plant/+'] })] })
    const topics = ['faircomAdmin/topics', 'plant/1', 'a/b', 'A.b', 'a/b', 'c', 'd']
    expect(await Promise.all(topics.map((topic) => tableOf(engine, topic)))).toEqual([
      'mqtt_msg_faircomadmin_topics',
      't',
      'mqtt_msg_a_b',
      'mqtt_msg_a_b_2',
      'mqtt_msg_a_b',
      'mqtt_overflow',
      'mqtt_overflow',
    ])
  })

  test('goes to the table that is configured, before that of the file, before its own', async () => {
    const rig = new TablesRig()
    expect(await tableOf(await rig.open(), 'a/b')).toBe('mqtt_msg_a_b')
    const engine = await rig.open({ declarations: [declared('t', { topics: ['a/+'] })] })
    expect(await tableOf(engine, 'a/b')).toBe('t')
    await configure(engine, 'a/b', { table: 'chosen' })
    expect([await tableOf(engine, 'a/b'), await tableOf(engine, 'a/c')]).toEqual(['chosen', 't'])
    expect(names(engine)).toEqual(['t', 'mqtt_msg_a_b', 'chosen'])
    await expect(remove(engine, 'chosen')).rejects.toThrow('Delete the topic first')
  })

  test('renames its table, with the records', async () => {
    const engine = await new TablesRig().open()
    await insert(engine, await tableOf(engine, 'a'), { source_payload: 'x' })
    await configure(engine, 'a', { table: 'better' })
    expect(names(engine)).toEqual(['better'])
    expect(recordsIn(engine, 'better')).toMatchObject([{ source_payload: 'x', topic: 'a' }])
  })
})
