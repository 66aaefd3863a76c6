import { describe, expect, onTestFinished, test } from 'vitest'
import { groupBy } from '../../../model/group-by.ts'
import { Dice } from '../../../model/testing/dice.ts'
import { ProjectRig, type Seen } from '../../testing/rig.ts'
import type { OpenSite, Row, Site } from './site.ts'
import { asRow, longNote, rowOf, rowsUpTo, TABLES, viewOn, Workload } from './workload.ts'

/** What capture promises of every database. */
export function captureContract(openSite: OpenSite): void {
  async function newSite(): Promise<Site> {
    const site = await openSite()
    onTestFinished(() => site.remove())
    return site
  }

  describe('capture', () => {
    test('takes a snapshot, and then follows whole transactions with their ends marked', async () => {
      const site = await newSite()
      await site.create('parents', rowsUpTo(3))
      await site.create('children')
      const rig = ProjectRig.on(site.settings, { tables: TABLES, chunkSize: 2 })
      expect(await rig.check()).toEqual([])
      await rig.start()
      await rig.idle()
      await site.transact([{ table: 'parents', delete: 2 }], 'rollback')
      await site.transact([
        { table: 'parents', id: 1, set: { n: 7 } },
        { table: 'children', insert: rowOf(10, { parent: 1 }) },
        { table: 'parents', delete: 3 },
      ])
      await site.transact([{ table: 'parents', id: 2, moveTo: 20 }])
      await expect.poll(async () => (await rig.messages(...TABLES)).length).toBe(8)
      const messages = await rig.messages(...TABLES)
      expect(messages.map(outline).slice(0, 6)).toEqual([
        'r parents 1',
        'r parents 2',
        'r parents 3',
        'u parents 1',
        'c children 10 end',
        'd parents 3 end',
      ])
      expect(
        messages
          .slice(6)
          .map((each) => outline(each).replace(' end', ''))
          .sort(),
      ).toEqual(['c parents 20', 'd parents 2'])
      const [first, , , update, insert, removal, move] = messages as Seen[]
      expect(first).toMatchObject({
        key: { [site.key]: 1 },
        before: null,
        headers: { backfill: 'true' },
        source: { snapshot: true },
      })
      expect(asRow(update?.after ?? {})).toEqual(rowOf(1, { n: 7 }))
      expect(removal).toMatchObject({ before: { [site.key]: 3 }, after: null })
      expect(update?.headers).toEqual({ transaction: update?.source.txId })
      expect([insert, removal, move].map((each) => each?.source.txId === update?.source.txId)).toEqual([
        true,
        true,
        false,
      ])
      expect(update?.source).toMatchObject({ db: expect.any(String), ts_ms: expect.closeTo(Date.now(), -6) })
      expect(await rig.status()).toMatchObject({
        state: 'running',
        snapshots: [
          { table: 'parents', state: 'done', rows: 3 },
          { table: 'children', state: 'done', rows: 0 },
        ],
      })
    })

    test('goes on after a stop, keeps a long value that an update left alone, and deletes all on TRUNCATE', async () => {
      const site = await newSite()
      await site.create(
        'parents',
        rowsUpTo(4, (id) => ({ note: id < 3 ? longNote(id) : '' })),
      )
      const rig = ProjectRig.on(site.settings, { tables: ['parents'] })
      await rig.catchUp()
      await site.transact([
        { table: 'parents', id: 1, set: { n: 1 } },
        { table: 'parents', delete: 4 },
      ])
      await site.transact([{ table: 'parents', id: 2, moveTo: 5 }])
      await rig.catchUp()
      await expectEqual(rig, site, 'parents')
      expect((await rig.messages('parents')).filter(({ op }) => op === 'r')).toHaveLength(4)
      const before = (await rig.messages('parents')).length
      await site.truncate('parents')
      await site.transact([{ table: 'parents', insert: rowOf(3, { n: 9 }) }])
      await rig.catchUp()
      const later = (await rig.messages('parents')).slice(before)
      expect(later.map(({ op, key }) => `${op} ${key[site.key]}`).sort()).toEqual([
        'c 3',
        'd 1',
        'd 3',
        'd 5',
      ])
      await expectEqual(rig, site, 'parents')
    })

    test('a table that is added is read alone, and one that comes back loses the rows that went meanwhile', async () => {
      const site = await newSite()
      for (const table of TABLES) await site.create(table, rowsUpTo(3))
      const rig = ProjectRig.on(site.settings, { tables: ['parents'] })
      await rig.catchUp()
      await site.transact([
        { table: 'children', delete: 1 },
        { table: 'parents', id: 1, set: { n: 1 } },
      ])
      rig.changeSource({ tables: ['parents', { name: 'children', to: 'kids', without: ['note', 'parent'] }] })
      await rig.catchUp()
      expect((await rig.messages('parents')).map(({ op }) => op).join('')).toBe('rrru')
      expect((await rig.messages('kids')).map(({ op, after }) => [op, after])).toEqual([
        ['r', { [site.key]: 2, n: 0 }],
        ['r', { [site.key]: 3, n: 0 }],
      ])
      rig.changeSource({ tables: ['chil*'] })
      await rig.catchUp()
      await site.transact([
        { table: 'parents', delete: 2 },
        { table: 'children', delete: 2 },
      ])
      await rig.catchUp()
      rig.changeSource({ tables: ['*'] })
      await rig.catchUp()
      for (const table of TABLES) await expectEqual(rig, site, table)
      expect((await rig.messages('parents')).at(-1)).toMatchObject({
        op: 'd',
        key: { [site.key]: 2 },
        headers: { backfill: 'true' },
      })
    })

    test('a source that was detached begins again with a snapshot', async () => {
      const site = await newSite()
      await site.create('parents', rowsUpTo(3))
      const rig = ProjectRig.on(site.settings)
      await rig.catchUp()
      const { removed } = await rig.call((millrace) => millrace.detach({ source: 'shop' }))
      expect(removed).toHaveLength(site.settings.type === 'postgres' ? 2 : 0)
      await site.transact([
        { table: 'parents', delete: 1 },
        { table: 'parents', id: 2, set: { n: 2 } },
      ])
      await rig.call((millrace) => millrace.resume({ name: 'shop' }))
      await rig.catchUp()
      await expectEqual(rig, site, 'parents')
    })

    test('under a random workload, with restarts and snapshots, a view equals the join', async () => {
      const site = await newSite()
      const dice = new Dice(5)
      const workload = new Workload(site, dice, 60)
      await workload.seed()
      const rig = ProjectRig.on(
        site.settings,
        { tables: TABLES, chunkSize: 7 },
        { views: { families: viewOn(site) } },
      )
      for (let round = 0; round < 6; round++) {
        await rig.start()
        if (round === 3) await rig.call((millrace) => millrace.snapshot({ source: 'shop' }))
        for (let left = 10 + dice.below(20); left > 0; left--)
          await Promise.all([workload.transact(), workload.transact()])
        await rig.stop()
        if (round === 1) await site.truncate('children')
      }
      await rig.catchUp()
      const documents = await rig.call((millrace) => collect(millrace.dump({ view: 'families' })))
      expect(documents.map((each) => asRow(each as object))).toEqual(await site.join())
      expect(workload.committed).toBeGreaterThan(50)
      const changes = (await rig.messages(...TABLES)).filter(({ headers }) => headers.transaction)
      for (const [, parts] of groupBy(changes, ({ stream, headers }) => `${stream} ${headers.transaction}`))
        expect(parts.map(({ headers }) => headers.transactionEnd)).toEqual([
          ...Array(parts.length - 1),
          'true',
        ])
    })
  })
}

function outline({ op, stream, key, headers }: Seen): string {
  return `${op} ${stream} ${Object.values(key)}${headers.transactionEnd ? ' end' : ''}`
}

async function expectEqual(rig: ProjectRig, site: Site, table: string): Promise<void> {
  const rows = (await rig.current(table)).map(({ after }): Row => asRow(after ?? {}))
  expect(rows.sort((a, b) => a.id - b.id)).toEqual(await site.rows(table))
}

async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = []
  for await (const item of items) all.push(item)
  return all
}
