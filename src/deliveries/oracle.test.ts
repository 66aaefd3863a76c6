import { expect, test } from 'vitest'
import type { Message } from '../model/message.ts'
import { Dice } from '../model/testing/dice.ts'
import { Outage, Refused } from './destination.ts'
import { DeliveryRig, put, refusing, remove, tombstone } from './testing/rig.ts'

// A longer search:  DELIVERY_TRIALS=2000 npx vitest run src/deliveries/oracle.test.ts
// One seed again:   DELIVERY_SEED=1234 DELIVERY_TRIALS=1 npx vitest run src/deliveries/oracle.test.ts
const FIRST_SEED = Number(process.env.DELIVERY_SEED ?? 1)
const SEEDS = Array.from({ length: Number(process.env.DELIVERY_TRIALS ?? 20) }, (_, at) => FIRST_SEED + at)

/** `n` counts the events. One that is `bad` is refused until the end. */
interface Event {
  readonly n: number
  readonly id: number
  readonly v: number | undefined
  readonly deletes: boolean
  readonly bad: boolean
}

/** Odd keys get bad records, and even ones deletes without a variation: the two together have no one right result. */
function randomEvent(dice: Dice, n: number): Event {
  const id = dice.below(8)
  const deletes = dice.chance(25)
  const v = deletes && id % 2 === 0 && dice.chance(70) ? undefined : Math.floor(n / 12) + dice.below(6)
  return { n, id, v, deletes, bad: !deletes && id % 2 === 1 && dice.chance(30) }
}

function messagesOf({ n, id, v, deletes, bad }: Event, dice: Dice): Message[] {
  if (!deletes) return [put({ id, v, n, name: `${id} at ${v}`, note: bad ? 'bad' : 'good' })]
  return [remove(id, { id, v, n }), ...(dice.chance(50) ? [tombstone(id)] : [])]
}

/** One event at a time, by the rule as the docs give it. */
function expectedRows(events: readonly Event[], hasVariation: boolean) {
  const newest = new Map<number, { v: number; name: string | undefined }>()
  for (const { id, v, deletes } of events) {
    const stored = hasVariation ? (newest.get(id)?.v ?? -1) : -1
    if (deletes ? (v ?? stored) >= stored : (v as number) > stored)
      newest.set(id, { v: v ?? stored, name: deletes ? undefined : `${id} at ${v}` })
  }
  return [...newest].sort(([a], [b]) => a - b).map(([id, { name }]) => [id, name ?? 'deleted'])
}

test.each(SEEDS)(
  'through crashes, outages, loads and replays the tables equal the oracle, with seed %i',
  async (seed) => {
    const dice = new Dice(seed)
    const hasVariation = dice.chance(70)
    const setup = () => {
      const batchSize = dice.pick([1, 3, 10, 1000])
      const stream = { key: 'id', tombstones: 'delete', ...(hasVariation && { variation: 'v' }) }
      return { stream, deliveries: { rows: { batchSize }, log: { method: 'insert', batchSize } } }
    }
    const rig = await DeliveryRig.onSqlite(setup())
    const faults = new Dice(-seed)
    const fail = (percent: number) => {
      if (faults.chance(percent)) throw new Outage('Connectivity', 'a planned failure.')
    }
    let check = refusing('bad', new Refused('Data validation', 'It is bad.'))
    rig.beforeCommit = () => fail(20)
    rig.aroundWrite = async (write, parcel) => {
      fail(4)
      await check(write, parcel)
      fail(4)
    }

    const events: Event[] = []
    const loaded: Event[] = []
    for (let round = 0; round < 6; round++) {
      const fresh = dice.list(1, 25, () => 0).map((_, at) => randomEvent(dice, events.length + at))
      events.push(...fresh)
      await rig.send(...fresh.flatMap((event) => messagesOf(event, dice)))
      if (dice.chance(30)) await rig.restart(setup())
      if (dice.chance(50)) await rig.idle()
      if (dice.chance(25)) {
        if (dice.chance(50)) await rig.idle().then(() => rig.site.sql('DROP TABLE IF EXISTS rows'))
        await Promise.all(['rows', 'log'].map((name) => rig.deliveries.load(name, {})))
        loaded.push(...events)
      }
    }
    await rig.idle()
    const appended = (await rig.site.rows('log')).map(({ n }) => n)
    expect([...new Set(appended)]).toEqual(events.flatMap(({ n, bad }) => (bad ? [] : [n])))

    check = (write) => write()
    await rig.replay()
    await rig.idle()
    const rows = (await rig.site.rows('rows')).map(({ id, name, _deleted }) => [
      id,
      _deleted ? 'deleted' : name,
    ])
    expect(rows.sort(([a], [b]) => Number(a) - Number(b))).toEqual(expectedRows(events, hasVariation))
    const sorted = (numbers: unknown[]) => numbers.map(Number).sort((a, b) => a - b)
    const all = [...events, ...loaded]
    expect(sorted((await rig.site.rows('log')).map(({ n }) => n))).toEqual(sorted(all.map(({ n }) => n)))

    expect((await rig.entries()).filter(({ superseded }) => !superseded)).toEqual([])
    for (const name of ['rows', 'log']) {
      const {
        processed,
        delivered = 0,
        excluded = 0,
        errors = 0,
        replayed = 0,
        loadProcessed = 0,
      } = (await rig.status(name)).counts
      expect([processed, delivered + excluded + errors, loadProcessed]).toEqual([
        events.length + replayed,
        processed,
        loaded.length,
      ])
    }
    expect((await rig.status('log')).counts.replayed).toBe(all.filter(({ bad }) => bad).length)
  },
)
