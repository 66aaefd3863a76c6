import { expect, test } from 'vitest'
import { encode } from '../../model/code.ts'
import { keyCode } from '../../model/key.ts'
import { BACKFILL } from '../../model/message.ts'
import { verdictLines } from '../../runtime/verify/lines.ts'
import type { Verdict } from '../../runtime/verify/verdict.ts'
import type { Row, Table, Write } from '../../storage/store.ts'
import { openSite, scratchFolder } from '../serving/testing/site.ts'
import { documentKey, documentValue, hashOfValue, writeMeta } from '../stored/document-row.ts'
import type { Tables } from '../stored/tables.ts'
import { plan, stream } from '../testing/plan.ts'
import type { Rig, Setup } from '../testing/rig.ts'
import { CUSTOMERS, put, read, running, texts, times } from '../testing/shorthand.ts'
import type { View, ViewNode } from '../view.ts'
import { openBuilt } from './built.ts'
import { verdictOf } from './testing/verdicts.ts'

const SHOP = [
  ...times(3, (id) => put('customers', { id })),
  put('orders', { id: 7, customerId: 1, total: 5 }),
]
const ADA = '{"id":1,"orders":[{"id":7,"customerId":1,"total":5}]}'

interface Bench {
  readonly rig: Rig
  readonly tables: Tables
  readonly orders: Table
  verify(repairs?: boolean): Promise<Verdict>
  harm(...writes: Write[]): Promise<void>
}

async function bench(
  view: Setup['views'][string],
  more: Partial<Setup> = {},
  messages = SHOP,
): Promise<Bench> {
  const rig = await running({ views: { view }, ...more }, messages)
  const planned = plan({ view }, more.streams).views[0] as View
  const tables = await openBuilt(planned, rig.storage.store)
  await rig.news('view')
  return {
    rig,
    tables,
    orders: tables.of(planned.nodes[1] as ViewNode),
    verify: (repairs) => verdictOf(planned, rig.runtime, more.documentBytesMax, repairs),
    harm: (...writes) => rig.storage.commit({ writes, messages: [] }),
  }
}

function keyOf(id: number): string {
  return documentKey('customers', keyCode({ id }))
}

async function firstOf(table: Table): Promise<Row & { table: Table }> {
  return { ...((await table.scan({ rowsMax: 1 }))[0] as Row), table }
}

test('a damaged, a removed and an added document are listed, and mended as backfill', async () => {
  const { rig, tables, verify, harm } = await bench(CUSTOMERS)
  const [right, ada] = [await texts(rig), await firstOf(tables.documents)]
  await harm(
    { ...ada, value: ada.value.replace('"total":5', '"total":6') },
    { table: ada.table, key: keyOf(2), value: null },
    { ...ada, key: keyOf(9), value: documentValue('{"id":9}') },
  )
  expect(verdictLines(await verify())).toEqual([
    'view view: 4 documents checked, 3 differences (1 wrong, 1 missing, 1 extra)',
    '  wrong document {"id":1}: orders[0].total is 6, and should be 5',
    '  missing document {"id":2}',
    '  extra document {"id":9}',
  ])
  expect(await rig.news('view')).toEqual([])

  expect(await verify(true)).toMatchObject({ state: 'mended', checked: 3, remaining: { differences: [] } })
  expect(await texts(rig)).toEqual(right)
  const news = await rig.news('view')
  expect(news.map(({ payload }) => payload)).toEqual([
    read(ADA),
    read('{"id":2,"orders":[]}'),
    '{"op":"d","before":{"id":9},"after":null}',
    null,
  ])
  for (const { headers } of news) expect(headers).toMatchObject(BACKFILL)
  expect(await rig.status('view')).toMatchObject({ counts: { documents: 3 }, queued: 0 })
})

test.each(['read-delete', 'operation-forwarding', 'key-only', 'patch'] as const)(
  'in %s, nothing of a damaged row goes into the message that mends it',
  async (mode) => {
    const { rig, tables, verify, harm } = await bench({ ...CUSTOMERS, mode })
    const ada = await firstOf(tables.documents)
    const forged = documentValue('{"id":1,"forged":true}')
    const harms: [Partial<Row>, object][] = [
      [{ meta: '1 another 5' }, { detail: 'its text is right, but the hash beside it is not' }],
      [{ value: documentValue('{"forged') }, { detail: 'it is not a JSON object' }],
      [{ value: 'forged', meta: '' }, { detail: 'its row holds no document' }],
      [
        {
          value: forged,
          meta: writeMeta({ epoch: 1, hash: hashOfValue(forged), length: 1, oversize: false }),
        },
        { path: 'orders' },
      ],
    ]
    for (const [change, difference] of harms) {
      await harm({ ...ada, ...change })
      expect(await verify(true)).toMatchObject({ state: 'mended', differences: [difference] })
      const [message, ...others] = await rig.news('view')
      expect([message?.key, others]).toEqual(['{"id":1}', []])
      expect(message?.payload).not.toContain('forged')
      expect(message?.payload).toContain(mode === 'key-only' ? '"r"' : ADA)
    }
  },
)

test('rows under keys that mean nothing are removed', async () => {
  const { tables, orders, verify, harm } = await bench(CUSTOMERS)
  const ada = await firstOf(tables.documents)
  await harm(
    { ...ada, key: 'junk' },
    { ...ada, key: encode('gone') + keyCode({ id: 1 }) },
    { ...(await firstOf(orders)), key: 'junk' },
  )
  expect(await verify(true)).toMatchObject({ state: 'mended', counts: { extra: 3 } })
})

test('the stream is the truth, also once a damaged record has reached its document', async () => {
  const { rig, orders, verify, harm } = await bench(CUSTOMERS, { cacheBytesMax: 0 })
  await harm({ ...(await firstOf(orders)), value: '{"id":7,"customerId":1,"total":"5"}' })
  await rig.settle([put('customers', { id: 1, name: 'Ada' })])
  expect(verdictLines(await verify(true))).toEqual([
    'view view: 3 documents checked, 2 differences (2 wrong), all mended',
    '  wrong record {"id":7} of orders: total is "5", and should be 5',
    '  wrong document {"id":1}: orders[0].total is "5", and should be 5',
  ])
})

test("a wrong running total, and a document's wrong index terms, are found before they show", async () => {
  const orders = { on: { customerId: 'id' }, aggregate: { spent: { sum: 'total' } } }
  const { rig, tables, verify, harm } = await bench({ from: 'customers', join: { orders }, indexes: ['id'] })
  const total = await firstOf(tables.totals as Table)
  await harm(
    { ...total, value: total.value.replace('"5"', '"5.01"') },
    { ...(await firstOf(tables.documents)), terms: [['x']] },
  )
  expect(verdictLines(await verify(true)).slice(1)).toEqual([
    '  wrong running total {"on":[1]} of orders: spent.sum is 5.01, and should be 5',
    '  wrong document {"id":1}: its index terms do not follow from its fields',
  ])
  await harm({ ...total, value: 'junk' })
  expect(await verify(true)).toMatchObject({
    state: 'mended',
    differences: [{ detail: 'it cannot be read' }],
  })
  await rig.settle([put('orders', { id: 8, customerId: 1, total: 0.1 })])
  expect((await texts(rig))[0]).toBe('{"id":1,"orders":{"spent":5.1}}')
})

test('many differences are all counted and mended, and the first are listed', async () => {
  const { tables, verify, harm } = await bench(
    CUSTOMERS,
    {},
    times(2500, (id) => put('customers', { id })),
  )
  await harm(...times(2200, (id) => ({ table: tables.documents, key: keyOf(id), value: null })))
  const lines = verdictLines(await verify(true))
  expect([lines[0], lines.length, lines.at(-1)]).toEqual([
    'view view: 2,500 documents checked, 2,200 differences (2,200 missing), all mended',
    52,
    '  and 2,150 more',
  ])
})

test("where retention has dropped a stream's past, the view's records stand in for it", async () => {
  const retention = { keepMs: 1, compact: false }
  const { rig, orders, verify, harm } = await bench(CUSTOMERS, { streams: [stream('orders', { retention })] })
  const { log } = rig.storage
  await log.trim?.({ stream: 'orders', retention, readers: [], nowMs: rig.clock.nowMs() + 10 })
  await rig.settle([put('orders', { id: 8, customerId: 2 })])
  expect(await verify()).toMatchObject({ state: 'same', notes: [{ code: 'partial-history' }] })
  await harm({ table: orders, key: keyCode({ id: 8 }), value: null })
  expect(await verify(true)).toMatchObject({
    state: 'mended',
    differences: [{ kind: 'missing', key: { id: 8 } }],
  })
})

test('a document that is too large is no damage, and no clean bill either', async () => {
  const { rig, verify } = await bench(CUSTOMERS, { documentBytesMax: ADA.length })
  expect((await verify()).state).toBe('same')
  await rig.settle([put('orders', { id: 8, customerId: 1 })])
  expect(await verify(true)).toMatchObject({
    state: 'incomplete',
    differences: [],
    notes: [{ code: 'too-large', cause: expect.stringContaining('1 document too large to emit: {"id":1}.') }],
  })
})

test('a paused view is checked as far as it has read, and not repaired', async () => {
  const { rig, tables, verify, harm } = await bench(CUSTOMERS)
  await rig.runtime.setPaused('view', true)
  expect((await verify()).state).toBe('same')
  await rig.send([put('orders', { id: 8, customerId: 1 })])
  expect(await verify()).toMatchObject({ state: 'incomplete', checked: 3, notes: [{ code: 'paused' }] })
  await harm({ table: tables.documents, key: keyOf(2), value: null })
  expect(await verify(true)).toMatchObject({
    state: 'differs',
    remaining: { counts: { missing: 1, wrong: 0 } },
    notes: [{ code: 'not-repaired' }, { code: 'paused' }],
  })
  expect(await rig.queued()).toEqual([])
})

test('a view that is paused halfway through a change is left open, with the reason once', async () => {
  const { rig, verify } = await bench(CUSTOMERS)
  await rig.send([put('orders', { id: 8, customerId: 1 })])
  rig.afterCommit = async () => {
    rig.afterCommit = async () => {}
    await rig.runtime.setPaused('view', true)
  }
  await rig.settle()
  expect(await verify()).toMatchObject({ state: 'incomplete', checked: 2, notes: [{ code: 'paused' }] })
})

test('a view whose rebuild has not ended is left open', async () => {
  const { rig } = await bench(CUSTOMERS)
  const views = { view: { ...CUSTOMERS, shape: 'nested' as const } }
  await rig.runtime.setPaused('view', true)
  await rig.start({ views })
  const { state, notes } = await verdictOf(plan(views).views[0] as View, rig.runtime)
  expect([state, notes.at(-1)?.code]).toEqual(['incomplete', 'rebuilding'])
})

test('one repair revives a running view that fails on a record and on a total', async () => {
  const orders = { on: { customerId: 'id' }, aggregate: { spent: { sum: 'total' } } }
  const streams = { customers: { key: 'id' }, orders: { key: 'id' } }
  const views = { view: { from: 'customers', join: { orders } } }
  const { millrace, project, send } = await openSite({ streams, views })
  await send('customers', { id: 1 })
  await send('orders', { id: 7, customerId: 1, total: 5 })
  const [{ view }, { storage }] = [project.context.views.named('view'), project.context.runtime]
  const tables = await openBuilt(view, storage.store)
  const rows = await Promise.all([tables.of(view.nodes[1] as ViewNode), tables.totals as Table].map(firstOf))
  await storage.commit({ writes: rows.map((row) => ({ ...row, value: 'junk' })), messages: [] })
  await send('orders', { id: 7, customerId: 1, total: 6 })
  expect((await millrace.status()).stages).toMatchObject([{ state: 'failing' }])

  const { stages } = await millrace.verify({ repair: true })
  expect(stages).toMatchObject([{ state: 'mended', counts: { wrong: 2 }, notes: [] }])
  expect(await millrace.get({ view: 'view', key: 1 })).toEqual({ id: 1, orders: { spent: 6 } })
})

const UNLIKE = { on: { customerId: 'id' }, filter: { $ne: [{ foreign: ['total'] }, { local: ['id'] }] } }
const SPENT = { on: { customerId: 'id' }, aggregate: { spent: { sum: 'total' } } }

test.each([
  ['a record that a filter must test', { join: { orders: UNLIKE } }, 'record'],
  ['a total', { join: { orders: SPENT } }, 'running total'],
] as const)('a repair revives a view that fails halfway through a change, on %s', async (_, own, harmed) => {
  const streams = { customers: { key: 'id' }, orders: { key: 'id' } }
  const settings = { streams, views: { view: { from: 'customers', ...own } } }
  const folder = scratchFolder()
  const first = await openSite(settings, folder)
  await first.send('customers', { id: 1 })
  await first.send('orders', { id: 7, customerId: 1, total: 5 })
  const right = await first.millrace.get({ view: 'view', key: 1 })
  const [{ view }, { storage }] = [first.project.context.views.named('view'), first.project.context.runtime]
  const tables = await openBuilt(view, storage.store)
  const row = await firstOf(
    harmed === 'running total' ? (tables.totals as Table) : tables.of(view.nodes[1] as ViewNode),
  )
  await storage.commit({ writes: [{ ...row, value: 'junk' }], messages: [] })
  await first.close()

  const { millrace, send } = await openSite(settings, folder)
  await send('customers', { id: 1, name: 'Ada' })
  expect((await millrace.status()).stages).toMatchObject([{ state: 'failing' }])
  const found = { differences: [{ subject: harmed }], notes: [{ code: 'failing' }] }
  expect((await millrace.verify({})).stages).toMatchObject([found])
  expect((await millrace.verify({ repair: true })).stages).toMatchObject([{ state: 'mended', notes: [] }])
  expect(await millrace.get({ view: 'view', key: 1 })).toEqual({ ...right, name: 'Ada' })
})

test('the route checks every view, also one that reads another, or the one that is named', async () => {
  const views = { one: CUSTOMERS, other: { from: 'one' } }
  const { url, send } = await openSite({ streams: { customers: { key: 'id' } }, views })
  await send('customers', { id: 1 })
  const post = (query: string): Promise<Response> => fetch(`${url}/v1/verify${query}`, { method: 'POST' })
  const same = { state: 'same', checked: 1 }
  expect(await (await post('')).json()).toMatchObject({ ok: true, stages: [same, same] })
  expect(await (await post('?name=other&repair=true')).json()).toMatchObject({ stages: [{ name: 'other' }] })
  expect((await post('?name=none')).status).toBe(404)
})
