import { describe, expect, test, vi } from 'vitest'
import type { Message } from '../../model/message.ts'
import type { Commit } from '../storage.ts'
import type { Table } from '../store.ts'
import { append, message, readAll, versions } from './messages.ts'
import { newSite, type OpenStorage } from './site.ts'

/** What every `Storage` promises. */
export function storageContract(name: string, open: OpenStorage): void {
  describe(`${name} storage`, () => {
    describe('commits', () => commitsContract(open))
    describe('watching', () => watchContract(open))
    describe('leases', () => leasesContract(open))
  })
}

const SPEC = { name: 't', indexes: [{ multi: false }] }

async function setUp(open: OpenStorage) {
  const site = newSite(open)
  const storage = await site.open()
  return { site, storage, table: await storage.store.table(SPEC) }
}

/** Appends a message, and sets the row `k` to its payload. */
function both(table: Table, message: Message): Commit {
  return { writes: [{ table, key: 'k', value: message.payload }], messages: [message] }
}

function commitsContract(open: OpenStorage): void {
  test('writes apply in order, also through several handles of one table', async () => {
    const { storage, table } = await setUp(open)
    const twin = await storage.store.table(SPEC)
    const writes = [
      { table, key: 'a', value: '1' },
      { table: twin, key: 'a', value: null },
      { table: twin, key: 'b', value: '2' },
      { table, key: 'b', value: null },
      { table, key: 'b', value: '3' },
    ]
    await storage.commit({ writes, messages: [] })
    await storage.commit({ writes: [], messages: [] })
    expect(await table.scan({ rowsMax: 9 })).toMatchObject([{ key: 'b', value: '3' }])
  })

  test('commits apply in the order of the calls, whatever their sizes', async () => {
    const { storage, table } = await setUp(open)
    const messages = [2 ** 21, 1, 50_000, 2, 2 ** 20, 3].map((size) => message('a', 1, 'x'.repeat(size)))
    await Promise.all(messages.map((message) => storage.commit(both(table, message))))
    expect(await readAll(storage.log, ['a'])).toEqual(messages)
    expect(await table.get(['k'])).toMatchObject([{ value: '"xxx"' }])
  })

  test('a failed commit leaves nothing, and spares its neighbours', async () => {
    const { storage, table } = await setUp(open)
    const writes = [
      { table, key: 'lost', value: 'v', terms: ['x'] },
      { table, key: 'bad', value: message('a', 1, 'not in this commit') },
    ]
    const outcomes = await Promise.allSettled([
      storage.commit(both(table, message('a', 1, 0))),
      storage.commit({ writes, messages: [message('a', 1, 'lost'), message('b', 1)] }),
      storage.commit(both(table, message('a', 1, 1))),
    ])
    expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled'])
    expect(await readAll(storage.log, ['a', 'b'])).toEqual(versions('a', 2))
    expect(await storage.log.totals()).toEqual(new Map([['a', 2]]))
    expect(await table.scan({ rowsMax: 9 })).toMatchObject([{ key: 'k', value: '1' }])
    expect(await table.count(0, ['x'])).toEqual([0])
  })

  test('a reader never sees half of a commit', async () => {
    const { site, storage, table } = await setUp(open)
    const reader = await (await site.open()).store.table(SPEC)
    for (let round = 0; round < 20; round++) {
      const writes = ['a', 'b'].map((key) => ({ table, key, value: `${round}` }))
      const [, [a, b]] = await Promise.all([storage.commit({ writes, messages: [] }), reader.get(['a', 'b'])])
      expect(a?.value).toBe(b?.value)
    }
  })

  test('a value that refers to a message reads as its payload, also after reopening', async () => {
    const { site, storage, table } = await setUp(open)
    const messages = Array.from({ length: 900 }, (_, id) => ({
      ...message(id < 600 ? 'a' : 'b', id, `é${id}`.repeat(40)),
      headers: id % 3 === 0 ? { id: `${id}` } : undefined,
    }))
    const writes = messages.map((value, id) => ({ table, key: `${1000 + id}`, value, terms: ['x'] }))
    await storage.commit({ writes, messages })
    await storage.close()
    const reopened = await (await site.open()).store.table(SPEC)
    const rows = writes.map(({ key, value, terms }) => ({ key, value: value.payload, meta: '', terms }))
    expect(await reopened.get(rows.map(({ key }) => key).reverse())).toEqual(rows.toReversed())
    expect(await reopened.scan({ rowsMax: 999 })).toEqual(rows)
    expect(await reopened.find(0, ['x'], 999)).toEqual([{ rows }])
  })

  test('close completes the commits and flushes under way, and refuses later commits', async () => {
    const { site, storage } = await setUp(open)
    const underWay = versions('a', 3).flatMap((version) => [append(storage, [version]), storage.flush()])
    await Promise.all([storage.close(), storage.close(), ...underWay])
    await expect(append(storage, [message('a', 2)])).rejects.toThrow('closed')
    expect(await readAll((await site.open()).log, ['a'])).toEqual(versions('a', 3))
  })
}

function watchContract(open: OpenStorage): void {
  test.each(['this', 'another'])(
    'a listener hears of a commit by %s process, and can read it',
    async (who) => {
      const { site, storage } = await setUp(open)
      const writer = who === 'this' ? storage : await site.open()
      // It may also be called before there is anything to read.
      const reads: Promise<Message[]>[] = []
      const unwatch = storage.watch(() => reads.push(readAll(storage.log, ['a'])))
      await append(writer, [message('a', 1)])
      await expect.poll(() => reads.at(-1)).toEqual([message('a', 1)])
      unwatch()
      await Promise.all(reads)
    },
  )

  test('ending one watch leaves the others', async () => {
    const { storage } = await setUp(open)
    const [ended, kept] = [vi.fn(), vi.fn()]
    storage.watch(kept)
    storage.watch(kept)()
    storage.watch(ended)()
    await append(storage, [message('a', 1)])
    await expect.poll(() => kept, { timeout: 30_000 }).toHaveBeenCalled()
    expect(ended).not.toHaveBeenCalled()
  })
}

function leasesContract(open: OpenStorage): void {
  test('a lease has one holder at a time', async () => {
    const { site, storage } = await setUp(open)
    const other = await site.open()
    const leases = await Promise.all([storage, other, storage].map((taker) => taker.tryLease('a/b')))
    expect(leases.filter(Boolean)).toHaveLength(1)
    expect(await other.tryLease('another')).toBeDefined()
    await leases.find(Boolean)?.release()
    expect(await other.tryLease('a/b')).toBeDefined()
  })

  test('releasing twice does not end the lease of the next holder', async () => {
    const { storage } = await setUp(open)
    const first = await storage.tryLease('a')
    await first?.release()
    await storage.tryLease('a')
    await first?.release()
    expect(await storage.isLeased('a')).toBe(true)
  })

  test('asking about a lease disturbs neither those who ask nor those who take', async () => {
    const { site, storage } = await setUp(open)
    const other = await site.open()
    expect(await Promise.all([storage.isLeased('a'), other.isLeased('a')])).toEqual([false, false])
    const [, lease] = await Promise.all([other.isLeased('a'), storage.tryLease('a')])
    expect(await Promise.all([storage.isLeased('a'), other.isLeased('a')])).toEqual([true, true])
    await lease?.release()
    expect(await other.isLeased('a')).toBe(false)
  })

  test('a lease ends when its storage closes', async () => {
    const { site, storage } = await setUp(open)
    const other = await site.open()
    await storage.tryLease('a')
    await storage.close()
    expect(await other.tryLease('a')).toBeDefined()
  })
}
