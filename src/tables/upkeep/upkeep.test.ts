import { expect, onTestFinished, test } from 'vitest'
import { Dice } from '../../model/testing/dice.ts'
import { Leases } from '../../storage/sqlite/lease.ts'
import { openSqliteStorage } from '../../storage/sqlite/sqlite-storage.ts'
import { Position } from '../forward/position.ts'
import { BROKER_LEASE } from '../mqtt/presence.ts'
import { alter, create, declared, insert, recordsIn, TablesRig } from '../testing/rig.ts'
import { Chores } from './chores.ts'
import { cutoffOf } from './cutoff.ts'

const MINUTE_MS = 60_000
const DAY_MS = 86_400_000

async function open(options) {
  const rig = new TablesRig()
  const engine = await rig.open(options)
  const storage = await openSqliteStorage(rig.folder, rig.clock)
  onTestFinished(() => storage.close())
  const chores = new Chores(engine, storage)
  const pass = async (ms) => {
    rig.clock.advance(ms)
    while (await chores.step());
  }
  return {
    engine,
    storage,
    pass,
    clock: rig.clock,
    ids: (name) => recordsIn(engine, name).map(({ id }) => id),
  }
}

test.each([
  [90, 'second', '2028-02-29T13:44:00'],
  [5, 'minute', '2028-02-29T13:40:00'],
  [14, 'hour', '2028-02-28T23:00:00'],
  [30, 'day', '2028-01-30T00:00:00'],
  [1, 'week', '2028-02-21T00:00:00'],
  [3, 'month', '2027-11-01T00:00:00'],
  [1, 'year', '2027-01-01T00:00:00'],
  [9_999_999, 'year', '1970-01-01T00:00:00'],
])('%d of the unit %s end at a boundary in UTC', (period, unit, cutoff) => {
  expect(cutoffOf({ period, unit }, Date.parse('2028-02-29T13:45:30.500Z'))).toBe(`${cutoff}.000Z`)
})

test.each([1, 2, 3, 4])(
  'retention removes what has expired and been forwarded, and no more (seed %d)',
  async (seed) => {
    const dice = new Dice(seed)
    const retention = { period: 2, unit: 'minute' }
    const fields = [{ name: 'n', type: 'integer', owner: 'user' }]
    const { engine, storage, pass, clock, ids } = await open({
      declarations: [declared('t', { retention, fields, topics: ['{n}'], to: 'out' })],
    })
    const position = new Position(storage.store, engine.file, engine.catalog.get('t'))
    let [kept, lastId, forwarded] = [[], 0, 0]
    for (let turn = 0; turn < 40; turn++) {
      const error = dice.chance(30)
      const added = await engine.intake.insert(
        't',
        dice.list(0, 3, () => []),
        error ? 'x' : '1',
      )
      expect(added).toEqual(added.map(() => ++lastId))
      kept.push(...added.map((id) => ({ id, error, minute: Math.floor(clock.nowMs() / MINUTE_MS) })))
      if (dice.chance(30)) forwarded += dice.below(lastId - forwarded + 1)
      await storage.commit({ writes: [await position.set(forwarded)], messages: [] })
      await pass(dice.pick([0, 20_000, 70_000, 200_000]))
      kept = kept.filter(({ id, minute }) => id > forwarded || clock.nowMs() < (minute + 3) * MINUTE_MS)
      expect(ids('t')).toEqual(kept.map(({ id }) => id))
      const errors = kept.filter((record) => record.error).length
      expect(engine.reader.tally(engine.catalog.get('t'))).toEqual({ lastId, records: kept.length, errors })
    }
    expect(kept.length).toBeLessThan(lastId)
  },
)

test('retention takes a long table in pieces, follows a change, and leaves the table locked', async () => {
  const { engine, pass, ids } = await open()
  await create(engine, 't')
  await engine.intake.insert('t', Array(2500).fill([]))
  await pass(30 * DAY_MS)
  expect(engine.reader.tally(engine.catalog.get('t')).records).toBe(2500)
  await insert(engine, 't', {})
  await alter(engine, 't', { retention: { period: 1, unit: 'week' } })
  await pass(0)
  expect(ids('t')).toEqual([2501])
  expect(() => engine.file.database.exec('DELETE FROM t')).toThrow('only retention')
})

test('without a broker, the outbox keeps only what a subscriber may yet be sent', async () => {
  const { engine, pass, clock } = await open()
  const { file, appender, intake, options } = engine
  const waiting = () => file.database.all('SELECT record_id FROM _outbox').flat()
  const { id: tableId } = await create(engine, 't')
  const row = new Map().set('create_ts', new Date(clock.nowMs()).toISOString()).set('mqtt_retain', 1)
  await file.write(() => appender.announce({ tableId, row, topic: 'a' }))
  await intake.insert('t', Array(2500).fill([]), 'a')
  const lease = new Leases(options.folder).tryTake(BROKER_LEASE)
  await pass(DAY_MS)
  expect(waiting()).toHaveLength(2501)
  await lease.release()
  await pass(DAY_MS)
  expect(waiting()).toEqual([1])
  await file.write(() => file.database.run("INSERT INTO _subscriptions VALUES (1, 'a', 1, 0, 0, NULL, NULL)"))
  await intake.insert('t', [[]], 'a')
  await pass(DAY_MS)
  expect(waiting()).toEqual([1, 2502])
  await pass(40 * DAY_MS)
  expect(waiting()).toEqual([])
})

test('topics and clients go with their last record, and can come back', async () => {
  const { engine, pass, clock } = await open()
  const listed = (sql) => engine.file.database.all(sql).flat()
  const publish = (table, topic, client) => {
    const row = new Map([['create_ts', new Date(clock.nowMs()).toISOString()]])
    return engine.file.write(() => engine.appender.append({ tableId: table.id, row, topic, client }))
  }
  const [brief, lasting] = [
    await create(engine, 'brief'),
    await create(engine, 'lasting', { retention: 'forever' }),
  ]
  for (const name of ['gone', 'both', 'online']) await publish(brief, name, name)
  await publish(lasting, 'both', 'both')
  await engine.file.write(() =>
    engine.file.database.run("UPDATE mqtt_client SET connected = client_id = 'online'"),
  )
  await pass(40 * DAY_MS)
  expect(listed('SELECT topic FROM mqtt_topic')).toEqual(['both'])
  expect(listed('SELECT client_id FROM mqtt_client ORDER BY id')).toEqual(['both', 'online'])
  await publish(brief, 'gone', 'gone')
  await pass(DAY_MS)
  const joined =
    'SELECT topic, client_id FROM brief r JOIN mqtt_topic t ON t.id = mqtt_topic_id JOIN mqtt_client c ON c.id = mqtt_client_id'
  expect(listed(joined)).toEqual(['gone', 'gone'])
})
