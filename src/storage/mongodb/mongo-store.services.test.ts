import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { silentLogger } from '../../model/logger.ts'
import { Fenced } from '../storage.ts'
import type { Table, Write } from '../store.ts'
import { Connection } from './connection.ts'
import { storeOn } from './mongo-store.ts'
import { type MongoSite, newMongoSite } from './testing/site.ts'

const MIB = 2 ** 20

function put(table: Table, key: string, value: string): { writes: Write[] } {
  return { writes: [{ table, key, value }] }
}

async function textAt(table: Table, key: string): Promise<string | undefined> {
  return (await table.get([key]))[0]?.value
}

/** A store whose transactions stop before their commit, as those of a frozen process may, until `thaw`. */
async function openFreezing(site: MongoSite) {
  const connection = await Connection.open(site.settings)
  const half = await storeOn(connection, silentLogger)
  const command = connection.command.bind(connection)
  let thaw = (): void => {}
  let freeze = (): void => {}
  const thawed = new Promise<void>((resolve) => {
    thaw = resolve
  })
  const frozen = new Promise<void>((resolve) => {
    freeze = resolve
  })
  connection.command = async (sent, options) => {
    const reply = await command(sent, options)
    if (options?.session) {
      freeze()
      await thawed
    }
    return reply
  }
  onTestFinished(() => {
    thaw()
    return half.close()
  })
  return { half, frozen, thaw }
}

describe('writes', () => {
  test.for([true, false])(
    'take as many round trips for any number of rows (bulkWrite %s)',
    async (bulkWrite) => {
      const half = await newMongoSite().open({ bulkWrite })
      const exposure = { name: 'sink', valueIndexes: [], links: [] }
      const tables = [
        await half.store.table({ name: 'a', indexes: [{ multi: true }] }),
        await half.store.table({ name: 'b', indexes: [{ multi: false }], exposure }),
      ]
      const tripsFor = async (length: number): Promise<number> => {
        const before = half.roundTrips()
        const writes = Array.from({ length }, (_, number) => ({
          table: tables[number % 2] as Table,
          key: `${number}`,
          value: number % 4 < 2 ? '{}' : null,
          terms: ['x'],
        }))
        await half.write({ writes: writes as Write[] })
        return half.roundTrips() - before
      }
      expect(await tripsFor(1000)).toBe(await tripsFor(4))
    },
  )

  test('apply nothing if a part of them fails', async () => {
    const half = await newMongoSite().open()
    const [kept, gone] = [await half.store.table({ name: 'kept' }), await half.store.table({ name: 'gone' })]
    await half.store.drop('gone')
    const writes = [...put(kept, 'k', 'v').writes, ...put(gone, 'k', 'v').writes]
    await expect(half.write({ writes })).rejects.toThrow('has been dropped')
    expect(await textAt(kept, 'k')).toBeUndefined()
  })

  test('of several processes to one row all succeed, and each is seen by the others at once', async () => {
    const site = newMongoSite()
    const halves = await Promise.all([site.open(), site.open(), site.open()])
    const tables = await Promise.all(halves.map(({ store }) => store.table({ name: 't' })))
    const run = async (number: number): Promise<void> => {
      const table = tables[number] as Table
      for (let turn = 0; turn < 5; turn++) {
        const writes = ['shared', `${number}`].map((key) => ({ table, key, value: `${turn}` }))
        await halves[number]?.write({ writes })
        expect(await textAt(tables[(number + 1) % 3] as Table, `${number}`)).toBe(`${turn}`)
      }
    }
    await Promise.all([0, 1, 2].map(run))
  })

  test('keep a value of 40 MiB, and leave nothing of it once it is replaced', async () => {
    const site = newMongoSite()
    const half = await site.open()
    const table = await half.store.table({ name: 't' })
    const value = 'é日😀\0'.repeat(4 * MIB)
    await half.write({
      writes: [...put(table, 'a', value).writes, ...put(table, 'b', 'b'.repeat(2 * MIB)).writes],
    })
    const [a, b] = await table.get(['a', 'b'])
    expect([a?.value === value, b?.value.length]).toEqual([true, 2 * MIB])
    await half.write(put(table, 'a', 'short'))
    const parts = site.outside.collection('__millrace_parts')
    expect([await textAt(table, 'a'), await parts.countDocuments()]).toEqual(['short', 1])
    await half.store.drop('t')
    expect(await parts.countDocuments()).toBe(0)
  })

  test('keep long keys and terms in order', async () => {
    const half = await newMongoSite().open()
    const table = await half.store.table({ name: 't', indexes: [{ multi: false }, { multi: true }] })
    const long = (end: string): string => 'é'.repeat(MIB / 4) + end
    const rows = [...'abc'].map((end, at) => {
      const term = long(`${9 - at}`)
      return { table, key: long(end), value: end, terms: [term, [term]] }
    })
    await half.write({ writes: rows })
    expect((await table.scan({ after: long('a'), rowsMax: 9 })).map(({ value }) => value)).toEqual(['b', 'c'])
    for (const index of [0, 1]) {
      const found = await table.find(index, [{ from: long('7'), to: long('9') }, long('9')], 9)
      expect(found.map(({ rows }) => rows.map(({ value }) => value))).toEqual([['c', 'b'], ['a']])
    }
  })

  test('of projects with different namespaces do not meet', async () => {
    const site = newMongoSite()
    const [one, other] = [await site.open(), await site.open({ namespace: 'other' })]
    await one.write(put(await one.store.table({ name: 't' }), 'k', 'v'))
    expect(await other.store.tables()).toEqual([])
    expect(await textAt(await other.store.table({ name: 't' }), 'k')).toBeUndefined()
  })
})

describe('a claim', () => {
  test.for([true, false])('fences the earlier ones of its name (bulkWrite %s)', async (bulkWrite) => {
    const half = await newMongoSite().open({ bulkWrite })
    const table = await half.store.table({ name: 't' })
    const [old, other] = [await half.claim('a'), await half.claim('b')]
    await old.write(put(table, 'k', 'first'))
    const current = await half.claim('a')
    await expect(old.write(put(table, 'k', 'stale'))).rejects.toThrow(Fenced)
    await expect(old.write({ writes: [] })).rejects.toThrow(Fenced)
    expect(await textAt(table, 'k')).toBe('first')
    await current.write(put(table, 'k', 'second'))
    await other.write(put(table, 'l', 'other'))
    expect([await textAt(table, 'k'), await textAt(table, 'l')]).toEqual(['second', 'other'])
  })

  test('ends the open transaction of a frozen owner', async () => {
    const site = newMongoSite()
    const { half: stalling, frozen, thaw } = await openFreezing(site)
    const stale = (await stalling.claim('a')).write(
      put(await stalling.store.table({ name: 't' }), 'k', 'stale'),
    )
    await frozen
    const half = await site.open()
    const table = await half.store.table({ name: 't' })
    // The server would end it by itself only after a minute.
    const fence = await Promise.race([half.claim('a'), sleep(40_000, undefined, { ref: false })])
    await fence?.write(put(table, 'k', 'new'))
    thaw()
    await expect(stale).rejects.toThrow(Fenced)
    expect(await textAt(table, 'k')).toBe('new')
  })
})

test('a write gets past a frozen one to the same row, which is then made again', async () => {
  const site = newMongoSite()
  const { half: stalling, frozen, thaw } = await openFreezing(site)
  const slow = stalling.write(put(await stalling.store.table({ name: 't' }), 'k', 'slow'))
  await frozen
  const half = await site.open()
  const table = await half.store.table({ name: 't' })
  expect(await textAt(table, 'k')).toBeUndefined()
  await half.write(put(table, 'k', 'quick'))
  expect(await textAt(table, 'k')).toBe('quick')
  thaw()
  await slow
  expect(await textAt(table, 'k')).toBe('slow')
})

describe('a lease', () => {
  test('has one holder, until it is released or its store is closed', async () => {
    const site = newMongoSite()
    const [one, other] = [await site.open(), await site.open()]
    const leases = (await Promise.all([one, one, one].map((half) => half.tryLease('a')))).filter(Boolean)
    expect([leases.length, await other.isLeased('a'), await other.isLeased('b')]).toEqual([1, true, false])
    expect(await other.tryLease('a')).toBeUndefined()
    await leases[0]?.release()
    expect(await other.tryLease('a')).toBeDefined()
    await other.close()
    expect(await one.isLeased('a')).toBe(false)
  })

  test('is renewed, and is free once it has run out', async () => {
    const site = newMongoSite()
    const half = await site.open()
    const leases = site.outside.collection<{ _id: string; holder: string; until: Date }>('__millrace_leases')
    await half.tryLease('live')
    const until = async (): Promise<number> => Number((await leases.findOne({ _id: 'live' }))?.until)
    const first = await until()
    await expect.poll(until).toBeGreaterThan(first)
    await leases.insertOne({ _id: 'dead', holder: 'gone', until: new Date(0) })
    expect(await half.isLeased('dead')).toBe(false)
    expect(await half.tryLease('dead')).toBeDefined()
  })
})
