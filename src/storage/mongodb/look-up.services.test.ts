import { expect, test } from 'vitest'
import type { Probe, Write } from '../store.ts'
import { newMongoSite } from './testing/site.ts'

const INDEXES = [{ multi: false }, { multi: true }]
const HOT_ROWS = 2000

function padded(number: number): string {
  return `${number}`.padStart(5, '0')
}

test('each read is one round trip along an index, and reads little more than it gives', async () => {
  const site = newMongoSite()
  const half = await site.open()
  const exposure = { name: 'sink', valueIndexes: [[['n']]], links: ['child'] }
  const table = await half.store.table({ name: 't', indexes: INDEXES, exposure })
  const writes = Array.from({ length: HOT_ROWS + 1000 }, (_, n): Write => {
    const term = n < HOT_ROWS ? 'hot' : `t${padded(n)}`
    return { table, key: padded(n), value: `{"n":${n}}`, terms: [term, [term]] }
  })
  await half.write({ writes })
  await site.outside.command({ profile: 2 })
  const profile = site.outside.collection('system.profile')
  let seen = 0
  const expectCost = async (trips: number, keysMax: number, read: () => Promise<unknown> | undefined) => {
    const before = half.roundTrips()
    await read()
    expect(half.roundTrips() - before, `${read}`).toBe(trips)
    const entries = (await profile.find({ appName: /^millrace/ }).toArray()).slice(seen)
    seen += entries.length
    expect(entries).toHaveLength(trips)
    for (const { planSummary, hasSortStage, keysExamined, docsExamined } of entries) {
      expect([planSummary, hasSortStage], `${read}`).toEqual([
        expect.stringMatching(/IXSCAN|IDHACK/),
        undefined,
      ])
      expect(Math.max(keysExamined, docsExamined), `${read}`).toBeLessThanOrEqual(keysMax)
    }
  }
  const keys = ['00007', '02500', 'none']
  await expectCost(1, 9, () => table.get(keys))
  await expectCost(1, 9, () => table.getPage(keys))
  await expectCost(1, 9, () => table.getMeta(keys))
  await expectCost(1, 9, () => table.getLinks?.(keys))
  await expectCost(1, 9, () => table.scan({ after: '01000', rowsMax: 5 }))
  await expectCost(1, 9, () => table.keys({ rowsMax: 5 }))
  const terms = Array.from({ length: 1000 }, (_, n) => `t${padded(HOT_ROWS + n)}`)
  const ranges: Probe[] = [
    { from: 'a', to: 'z' },
    { from: 'hot', to: 'z', afterKey: '01000' },
    { from: 't02900', to: 'z' },
  ]
  for (const index of [0, 1]) {
    await expectCost(1, 3000, () => table.find(index, terms, 100))
    await expectCost(1, 20, () => table.find(index, ['hot'], 5))
    await expectCost(1, 80, () => table.find(index, ranges, 5))
    await expectCost(1, 9, () => table.count(index, ['t02001', 'none']))
    // A term with many rows fills the first query, and the second gives each of the others its share.
    await expectCost(2, 200, async () => {
      const found = await table.find(index, ['t02001', 'hot', 't02002'], 2)
      expect(found.map(({ rows, next }) => [rows.map(({ key }) => key), next])).toEqual([
        [['02001'], undefined],
        [['00000', '00001'], { from: 'hot', to: 'hot\x01', afterKey: '00001' }],
        [['02002'], undefined],
      ])
    })
  }
})

test('rows that fill a reply are all found, and the first asked for always come', async () => {
  const half = await newMongoSite().open()
  const table = await half.store.table({ name: 't', indexes: [{ multi: false }] })
  const keys = Array.from({ length: 24 }, (_, n) => padded(n)).reverse()
  await half.write({ writes: keys.map((key) => ({ table, key, value: 'v'.repeat(900_000), terms: [key] })) })
  expect((await table.get(keys)).map((row) => row?.key)).toEqual(keys)
  const page = (await table.getPage(keys)).map((row) => row?.key)
  expect(page).toEqual(keys.slice(0, Math.max(1, Math.min(page.length, 10))))
  const found: string[] = []
  for (let probes: Probe[] = keys; probes.length > 0; ) {
    const results = await table.find(0, probes, 9)
    expect(results[0]?.next === undefined || results[0].rows.length > 0).toBe(true)
    expect(results.flatMap(({ rows }) => rows).length).toBeLessThanOrEqual(10)
    found.push(...results.flatMap(({ rows }) => rows.map(({ key }) => key)))
    probes = results.flatMap(({ next }) => next ?? [])
  }
  expect(found).toEqual(keys)
})
