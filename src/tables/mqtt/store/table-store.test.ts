import { describe, expect, test } from 'vitest'
import { silentLogger } from '../../../model/logger.ts'
import { Dice } from '../../../model/testing/dice.ts'
import type { Publication } from '../../../mqtt/message.ts'
import type { Admitted, Change, MessageEntry, Origin, RecordRef } from '../../../mqtt/store.ts'
import type { Automation } from '../../catalog/topics.ts'
import type { EngineOptions } from '../../engine.ts'
import { alter, create, declared, insert, recordsIn, TablesRig } from '../../testing/rig.ts'
import { AUTOMATION, purge } from '../testing/disk.ts'
import { SLICE_ROWS } from './sweeper.ts'
import { TableStore } from './table-store.ts'

const ORIGIN: Origin = { clientId: 'press', user: undefined, packetId: 7, isWill: false }
const PROPERTIES = {
  payloadFormat: 1,
  expirySeconds: 2 ** 32 - 1,
  contentType: 'application/json',
  responseTopic: 'replies/1',
  correlationData: Buffer.from([0, 255]),
  userProperties: [
    ['b', '1'],
    ['a', '2'],
    ['b', '3'],
  ],
} as const

function publication(
  topic: string,
  payload: string | Buffer = '{}',
  rest: Partial<Publication> = {},
): Publication {
  return { topic, payload: Buffer.from(payload), qos: 1, retain: false, properties: {}, ...rest }
}

function entry(sequence: number, record: RecordRef): MessageEntry {
  return { sequence, record, qos: 1, retain: false, subscriptionIds: [] }
}

const recordOf = (admitted: Admitted): Change => ({ type: 'record', admitted })
const retain = (admitted: Admitted, sequence = 1): Change => ({ type: 'putRetained', sequence, ...admitted })

async function opened(options: Partial<EngineOptions> = {}, automation: Automation = AUTOMATION) {
  const rig = new TablesRig()
  const engine = await rig.open(options)
  const store = new TableStore(engine, automation)
  const admit = async (sent: Publication, origin = ORIGIN) => (await store.admit(sent, origin)) as Admitted
  const publish = async (sent: Publication, origin = ORIGIN) => {
    const admitted = await admit(sent, origin)
    await store.commit([recordOf(admitted), ...(sent.retain ? [retain(admitted)] : [])])
    return admitted
  }
  const rows = (sql: string) => engine.file.database.prepare(sql).all()
  return { rig, engine, store, admit, publish, rows }
}

describe('records', () => {
  test('a publication fills the fields of MQTT, and is read back as it was admitted', async () => {
    const { engine, store, publish, rows } = await opened()
    const { record, message } = await publish(
      publication('Plant/1', '{"rpm": 1}', { qos: 2, retain: true, properties: PROPERTIES }),
    )
    await publish(publication('Plant/1', 'gone', { qos: 0 }), {
      ...ORIGIN,
      packetId: undefined,
      isWill: true,
    })
    expect(recordsIn(engine, 'mqtt_msg_plant_1')).toMatchObject([
      {
        source_payload: { rpm: 1 },
        mqtt_content_type: 'application/json',
        mqtt_correlation_data: 'AP8=',
        mqtt_expiry_seconds: 2 ** 32 - 1,
        mqtt_forward_topic_id: null,
        mqtt_packet_id: 7,
        mqtt_payload_format: 1,
        mqtt_published_qos: 2,
        mqtt_response_topic: 'replies/1',
        mqtt_retain: 1,
        mqtt_sent_reason: 'c',
        mqtt_user_properties: [
          { name: 'b', value: '1' },
          { name: 'a', value: '2' },
          { name: 'b', value: '3' },
        ],
      },
      {
        mqtt_sent_reason: 'w',
        mqtt_packet_id: null,
        mqtt_published_qos: 0,
        mqtt_retain: 0,
        mqtt_user_properties: null,
      },
    ])
    const joined = `SELECT DISTINCT topic, client_id FROM mqtt_msg_plant_1
      JOIN mqtt_topic t ON t.id = mqtt_topic_id JOIN mqtt_client c ON c.id = mqtt_client_id`
    expect(rows(joined)).toEqual([['Plant/1', 'press']])
    expect(message.properties).toEqual(PROPERTIES)
    expect(store.read(record)).toStrictEqual(message)
  })

  test('any payload comes back byte for byte, in commits of any size and mixture', async () => {
    const { engine, store, admit } = await opened({ declarations: [declared('all', { topics: ['all/#'] })] })
    const dice = new Dice(1)
    const odd = ['', '\uFEFF{}', 'a\0b', '007', '1e3', ' {"a":  1.10} ', '😀']
    let count = 0
    for (const size of [1, 7, 8, 9, 33, 41, 150]) {
      const admissions: Admitted[] = []
      for (let at = 0; at < size; at++) {
        const bytes = Buffer.from(dice.chance(50) ? dice.pick(odd) : dice.list(0, 9, () => dice.below(256)))
        const topic = size === 150 ? dice.pick(['all/a', 'all/b', 'own']) : `all/${at}`
        const sent = publication(topic, bytes, {
          properties: size === 150 && dice.chance(5) ? PROPERTIES : {},
        })
        admissions.push(await admit(sent))
        expect(admissions[at]?.message).toMatchObject(sent)
        if (topic !== 'own') count++
      }
      await store.commit(admissions.map(recordOf))
      expect(admissions.map(({ record }) => store.read(record))).toEqual(
        admissions.map(({ message }) => message),
      )
    }
    expect(recordsIn(engine, 'all').map(({ id }) => id)).toEqual(
      Array.from({ length: count }, (_, at) => at + 1),
    )
    expect(engine.reader.tally(engine.catalog.get('all'))).toEqual({
      lastId: count,
      records: count,
      errors: 0,
    })
  })

  test('a commit that fails leaves nothing, and uses up no id', async () => {
    const { engine, store, admit, publish } = await opened()
    const lost = await admit(publication('a', '1'))
    const broken = { type: 'reserve', upTo: Number.NaN } as const
    await expect(store.commit([recordOf(lost), retain(lost), broken])).rejects.toThrow('NOT NULL')
    await publish(publication('a', '2'))
    expect(recordsIn(engine, 'mqtt_msg_a')).toMatchObject([{ id: 1, source_payload: 2, topic: 'a' }])
    expect(store.retained('', '', 9)).toEqual([])
  })

  test("subscribers get the route's field and rate, except in a message that clears a retained one", async () => {
    const { engine, store, publish } = await opened()
    const map = [{ field: 'rpm', path: 'source_payload.rpm' }]
    await create(engine, 'speeds', {
      fields: [{ name: 'rpm', type: 'bigint' }],
      steps: [{ method: 'jsonToTableFields', map }],
    })
    await engine.file.write(() =>
      engine.topics.configure('a', { table: 'speeds', output: 'rpm', ratePerSecond: 5 }),
    )
    const properties = { contentType: 'application/json', responseTopic: 'b' }
    const { record, message } = await publish(publication('a', '{"rpm":9007199254740993}', { properties }))
    expect([String(message.payload), message.properties, message.ratePerSecondMax]).toEqual([
      '9007199254740993',
      { responseTopic: 'b' },
      5,
    ])
    expect(store.read(record)).toEqual(message)

    await engine.file.write(() => engine.topics.configure('a', { output: 'create_ts' }))
    const clearing = await publish(publication('a', '', { retain: true }))
    expect([clearing.message.payload.length, store.read(clearing.record)?.payload.length]).toEqual([0, 0])
  })

  test('subscribers that read a large message in one tick share its payload', async () => {
    const { store, publish } = await opened()
    const [x, y] = ['x'.repeat(20_000), 'y'.repeat(20_000)]
    const [one, other] = [await publish(publication('a', x)), await publish(publication('a', y))]
    const [first, second, third] = [one, other, one].map(({ record }) => store.read({ ...record })?.payload)
    expect([String(first), String(second), third === first]).toEqual([x, y, true])
    await Promise.resolve()
    expect(store.read(one.record)?.payload === first).toBe(false)
  })

  test('past the limit, new topics share a table, and one warning says so', async () => {
    const warnings: string[] = []
    const logger = { ...silentLogger, warn: (_: object, text: string) => void warnings.push(text) }
    const { engine, admit, store } = await opened(
      { logger },
      { tablesMax: 2, retention: { period: 1, unit: 'week' } },
    )
    await store.commit(
      (await Promise.all(['a', 'b', 'c', 'd', 'a'].map((topic) => admit(publication(topic))))).map(recordOf),
    )
    expect(
      engine.catalog.tables.map(({ name, retention }) => [
        name,
        retention,
        recordsIn(engine, name).map(({ topic }) => topic),
      ]),
    ).toEqual([
      ['mqtt_msg_a', { period: 1, unit: 'week' }, ['a', 'a']],
      ['mqtt_msg_b', { period: 1, unit: 'week' }, ['b']],
      ['mqtt_overflow', { period: 1, unit: 'week' }, ['c', 'd']],
    ])
    expect(warnings).toEqual([expect.stringContaining('mqtt.tablesMax allows (2)')])
  })

  test('a message does not overtake one of its topic that waits for a script', async () => {
    const { engine, store, publish } = await opened()
    await publish(publication('a'))
    let release = (): void => {}
    const held = new Promise<void>((resolve) => (release = resolve))
    const { intake } = engine
    const prepare = intake.prepare.bind(intake)
    intake.prepare = (route, draft) =>
      prepare(route, draft) ?? (draft.row.get('source_payload') === 'slow' ? held : undefined)
    const order: string[] = []
    const admissions = ['slow', 'quick'].map(async (text) => {
      await store.admit(publication('a', text), ORIGIN)
      order.push(text)
    })
    await publish(publication('b'))
    release()
    await Promise.all(admissions)
    expect(order).toEqual(['slow', 'quick'])
    expect(store.admit(publication('a'), ORIGIN)).not.toBeInstanceOf(Promise)
  })
})

describe('while another process changes the tables', () => {
  test('a record is read after a rename, though another table has taken the name', async () => {
    const { rig, engine, store, publish } = await opened()
    const other = await rig.open()
    const [a, b] = [await publish(publication('a', 'first')), await publish(publication('b', 'second'))]
    expect(store.read(a.record)).toEqual(a.message)
    // Without a turn of the event loop, in which this engine would look at the catalog again.
    await other.file.database.write(() => {
      expect(engine.catalog.find('mqtt_msg_a')).toBeDefined()
      other.editor.alter(other.catalog.get('mqtt_msg_a'), { name: 'renamed' })
      other.editor.alter(other.catalog.get('mqtt_msg_b'), { name: 'mqtt_msg_a' })
    })
    expect([store.read(a.record), store.read(b.record)]).toEqual([a.message, b.message])
  })

  test('a message is kept if its table is renamed or deleted between admission and commit', async () => {
    const { rig, engine, store, admit } = await opened()
    const other = await rig.open()
    const [a, b] = [await admit(publication('a', '1')), await admit(publication('b', '2'))]
    await alter(other, 'mqtt_msg_a', { name: 'renamed' })
    await other.file.write(() => other.editor.remove(other.catalog.get('mqtt_msg_b')))
    await store.commit([recordOf(a), recordOf(b), { type: 'putEntry', queue: 1, entry: entry(1, b.record) }])
    expect(recordsIn(engine, 'renamed')).toMatchObject([{ source_payload: 1 }])
    expect(recordsIn(engine, 'mqtt_msg_b')).toMatchObject([
      { source_payload: 2, mqtt_packet_id: 7, error: false },
    ])
    expect(store.read((store.entries(1, 0, 9)[0] as MessageEntry).record)).toEqual(b.message)
  })

  test('an inserted record comes through the outbox, under each topic of its table', async () => {
    const { rig, store, rows } = await opened()
    const other = await rig.open()
    const woken = new Promise<void>((resolve) => {
      const stop = store.watchOutbox(() => store.outbox(1).length > 0 && resolve(stop()))
    })
    await other.file.write(() => ['x', 'y'].map((topic) => other.topics.configure(topic, { table: 'notes' })))
    await insert(other, 'notes', { source_payload: { a: 1 } })
    await woken
    const outgoing = store.outbox(9)
    const payload = Buffer.from('{"a":1}')
    expect(outgoing.map(({ record }) => store.read(record))).toEqual(
      ['x', 'y'].map((topic) => ({ ...publication(topic, payload), receivedAtMs: rig.clock.nowMs() })),
    )
    expect(rows('SELECT topic FROM notes JOIN mqtt_topic t ON t.id = mqtt_forward_topic_id')).toEqual([['x']])
    await store.commit([{ type: 'removeOutgoing', id: outgoing[0]?.id as number }])
    expect(store.outbox(9)).toEqual(outgoing.slice(1))
  })
})

describe('what waits for subscribers', () => {
  test('retained messages come by prefix in the order of UTF-8, and outlive their records', async () => {
    const { engine, store, publish } = await opened({ declarations: [declared('all', { topics: ['#'] })] })
    const topics = ['a', 'a/', 'a/b', 'a/\uFFFD', 'a/😀', 'a/\u{10FFFF}x', 'a0']
    for (const topic of new Dice(2).shuffled(topics))
      await publish(publication(topic, topic, { retain: true }))
    const listed = (prefix: string, after: string, count = 9) =>
      store.retained(prefix, after, count).map(({ topic }) => topic)
    expect(listed('', '')).toEqual(topics)
    expect(listed('a/', '')).toEqual(topics.slice(1, -1))
    expect(listed('a/', 'a/', 2)).toEqual(topics.slice(2, 4))
    expect(listed('a/', 'b')).toEqual([])

    const kept = await publish(
      publication('a0', Buffer.from([0xff]), { retain: true, properties: PROPERTIES }),
    )
    const plain = await publish(publication('a0'))
    await purge(engine)
    expect(store.retained('a0', '', 9).map(({ record }) => store.read(record))).toEqual([kept.message])
    expect([store.read(kept.record), store.read(plain.record)]).toEqual([kept.message, undefined])
  })

  test('a sweep removes expired retained messages and the entries of purged records, and nothing else', async () => {
    const { rig, engine, store, publish, rows } = await opened()
    const gone = await publish(publication('a'))
    const kept = await publish(publication('b', '1', { retain: true, properties: { expirySeconds: 11 } }))
    await publish(publication('c', '1', { retain: true, properties: { expirySeconds: 10 } }))
    await purge(engine)
    const fresh = await publish(publication('a'))
    const stale = Array.from({ length: SLICE_ROWS + 1 }, (_, at) => entry(at + 1, gone.record))
    const live = [
      entry(5000, kept.record),
      entry(5001, fresh.record),
      { sequence: 5002, filter: 'a/#', afterTopic: '' },
    ]
    await store.commit([...stale, ...live].map((each) => ({ type: 'putEntry', queue: 1, entry: each })))
    await rig.clock.advance(10_000)
    await store.sweeper.sweep()
    expect(store.entries(1, 0, 9)).toEqual(live)
    expect(rows('SELECT topic FROM _retained')).toEqual([['b']])
  })

  test('a long queue is cleared after its commit', async () => {
    const { store, publish, rows } = await opened()
    const { record } = await publish(publication('a'))
    const fill = (queue: number, length: number): Change[] =>
      Array.from({ length }, (_, at) => ({ type: 'putEntry', queue, entry: entry(at + 1, record) }))
    await store.commit([...fill(1, 2 * SLICE_ROWS + 1), ...fill(2, 1), ...fill(3, 1)])
    await store.commit([
      { type: 'removeQueue', queue: 1 },
      { type: 'removeQueue', queue: 2 },
    ])
    await expect.poll(() => rows('SELECT DISTINCT queue FROM _entries'), { timeout: 30_000 }).toEqual([[3]])
  })

  test('a new start finds what was saved, without the queues of nobody, and with no client connected', async () => {
    const { rig, store, publish, rows } = await opened()
    const { record } = await publish(publication('a'))
    const session = { id: 2 ** 40, clientId: 'c', user: 'u', expirySeconds: 2 ** 32 - 1, leftAtMs: undefined }
    const subscription = {
      filter: '$share/g/a',
      qos: 2,
      noLocal: false,
      retainAsPublished: true,
      subscriptionId: 3,
      sharedQueue: 5,
    } as const
    const flights = [9, 2].map((packetId, at) => ({
      ...entry(at + 1, record),
      subscriptionIds: [3, 4],
      packetId,
      released: at === 0,
    }))
    const will = {
      id: 8,
      clientId: 'c',
      user: undefined,
      delaySeconds: 1,
      dueAtMs: 1.7e12,
      publication: publication('w', '', { properties: PROPERTIES }),
    }
    const client = { clientId: 'press', user: 'u', address: '::1', protocolVersion: 4 } as const
    await store.commit([
      { type: 'reserve', upTo: 2 ** 41 },
      { type: 'connected', client, atMs: 0 },
      { type: 'putWill', will },
      ...[session.id, 6].flatMap((id): Change[] => [
        { type: 'putSession', session: { ...session, id } },
        {
          type: 'putSubscription',
          session: id,
          subscription: { ...subscription, sharedQueue: id === 6 ? 7 : 5 },
        },
        { type: 'putReceipt', session: id, packetId: 65_535 },
        ...flights.map((flight): Change => ({ type: 'putFlight', session: id, flight })),
      ]),
      ...[4, 5, 6, 7, session.id].map(
        (queue): Change => ({ type: 'putEntry', queue, entry: entry(1, record) }),
      ),
      { type: 'removeSession', session: 6 },
    ])
    const clients =
      'SELECT id, client_id, username, address, protocol, connected, connect_ts, disconnect_ts FROM mqtt_client'
    const seen = [1, 'press', 'u', '::1', '3.1.1']
    expect(rows(clients)).toEqual([[...seen, 1, '1970-01-01T00:00:00.000Z', null]])

    expect(await new TableStore(await rig.open(), AUTOMATION).load()).toEqual({
      reserved: 2 ** 41,
      sessions: [{ ...session, subscriptions: [subscription], flights, receipts: [65_535] }],
      wills: [will],
    })
    expect(rows('SELECT queue FROM _entries')).toEqual([[5], [session.id]])
    expect(rows('SELECT session FROM _flights UNION SELECT session FROM _receipts')).toEqual([[session.id]])
    expect(rows(clients)).toEqual([
      [...seen, 0, '1970-01-01T00:00:00.000Z', new Date(rig.clock.nowMs()).toISOString()],
    ])
  })
})
