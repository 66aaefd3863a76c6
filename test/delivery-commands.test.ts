import { existsSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { openSite } from '../src/deliveries/sqlite/testing/site.ts'
import { get, post } from './support/http.ts'
import { ndjson, parseLines, SHOP, Workspace } from './support/workspace.ts'

async function project(deliveries: string) {
  const site = await openSite()
  onTestFinished(() => site.remove())
  const connections = `connections:\n  db: ${JSON.stringify(site.settings)}\n`
  return {
    site,
    workspace: new Workspace({ 'millrace.yaml': `${SHOP}${connections}deliveries:\n${deliveries}` }),
  }
}

test("check and run refuse a table without its key, with SQL that mends it, and warn of an insert's key", async () => {
  const { site, workspace } = await project(`
  rows: { from: orders, connection: db }
  log: { from: orders, connection: db, table: log, method: insert }
`)
  await site.sql(`
    CREATE TABLE orders (id INTEGER, total NUMERIC, _variation INTEGER, _deleted BOOLEAN);
    CREATE TABLE log (id INTEGER PRIMARY KEY, total NUMERIC, _deleted BOOLEAN, UNIQUE (total))`)
  const [checked, ran] = await Promise.all([workspace.run('check'), workspace.run('run --port 0')])
  expect([checked.status, ran.status, ran.stderr]).toEqual([2, 2, checked.stderr])
  expect(checked.stderr).toMatch(/millrace\.yaml:14:\d+ no-unique-key/)
  await site.sql(/CREATE UNIQUE INDEX[^;]*;/.exec(checked.stderr)?.[0] as string)
  expect(await workspace.run('check')).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/millrace\.yaml:15:\d+ warning unique-key/),
  })
})

test("a path begins at the project's folder, and a destination that is away is only a warning", async () => {
  const workspace = new Workspace({
    'shop/millrace.yaml': `${SHOP}
connections:
  file: { type: sqlite, path: ./warehouse.db }
  away: { type: sqlite, path: ../missing/warehouse.db }
deliveries:
  here: { from: customer360, connection: file }
  there: { from: customers, connection: away }
`,
  })
  expect(await workspace.run('check -p shop')).toMatchObject({ status: 0 })
  expect(existsSync(workspace.path('shop/warehouse.db'))).toBe(false)
  const server = workspace.start('run -p shop --port 0')
  const url = await server.printed(/http:\S+(?=\n)/)
  expect(await post(`${url}/v1/streams/customers?wait=true`, '{"id":1}')).toMatchObject({ status: 200 })
  const stages = async () => JSON.parse((await get(`${url}/v1/status`)).text).stages.slice(1)
  await expect.poll(stages).toMatchObject([
    { name: 'here', kind: 'delivery', state: 'running', lag: 0, counts: { delivered: 1 } },
    { name: 'there', state: 'failing', lag: 1, failure: expect.stringMatching(/^Connectivity: /) },
  ])
  expect(existsSync(workspace.path('shop/warehouse.db'))).toBe(true)
  expect((await get(`${url}/-/metrics`)).text).toContain(
    'millrace_stage_count{stage="here",kind="delivery",count="delivered"} 1',
  )
  expect(await server.stop()).toMatchObject({ status: 0 })
})

test("a view's documents become rows, with its HEAD's key and types, and its deletes flags", async () => {
  const { site, workspace } = await project(`
  rows: { from: customer360, connection: db }
  log: { from: customer360, connection: db, table: log, method: insert }
`)
  await workspace.send('customers', [{ id: 1, name: 'Harbour Books' }, { id: 2 }])
  await workspace.send('orders', [{ id: 7, customerId: 1, total: 9.5 }])
  await workspace.run('run --until-idle')
  await workspace.send('customers', [{ op: 'd', before: { id: 2 }, after: null }])
  expect(await workspace.run('run --until-idle')).toMatchObject({ status: 0, stderr: '' })
  expect(await site.rows('customer360')).toMatchObject([
    { id: 1, name: 'Harbour Books', orders: [{ id: 7, total: 9.5 }], _deleted: false },
    { id: 2, orders: [], _deleted: true },
  ])
  expect((await site.rows('log')).map(({ id, _deleted }) => [id, _deleted])).toEqual([
    [1, false],
    [2, false],
    [2, true],
  ])
  expect((await workspace.run('status')).stdout).toMatch(/DELIVERY +PROCESSED +DELIVERED.*\nrows +3 +3/)
})

test('a field without a column is queued, shown, and replayed once the column is there', async () => {
  const { site, workspace } = await project('  rows: { from: orders, connection: db }\n')
  await site.sql(
    'CREATE TABLE orders (id INTEGER PRIMARY KEY, total NUMERIC NOT NULL, _variation INTEGER, _deleted BOOLEAN)',
  )
  await workspace.send('orders', [
    { id: 1, total: 1, note: 'new' },
    { id: 2, total: null },
    { id: 3, total: 3 },
  ])
  await workspace.run('run --until-idle')
  const entries = parseLines((await workspace.run('errors --json --group Schema')).stdout)
  expect(entries).toMatchObject([{ stage: 'rows', group: 'Schema', message: { key: { id: 1 } } }])
  expect(parseLines((await workspace.run(`errors show ${entries[0]?.id}`)).stdout)).toEqual(entries)
  await site.sql(/ALTER TABLE[^;]*;/.exec(String(entries[0]?.reason))?.[0] as string)
  expect(await workspace.run('errors replay --stage rows --group Schema')).toMatchObject({
    status: 0,
    stdout: 'Replayed 1 entry.\n',
  })
  expect((await workspace.run(['errors', 'discard', '--group', 'Data validation'])).stdout).toBe(
    'Discarded 1 entry.\n',
  )
  expect(await site.rows('orders')).toMatchObject([{ id: 1, note: 'new' }, { id: 3 }])
})

test('loads are queued, listed and cancelled by commands and by routes', async () => {
  const { site, workspace } = await project('  log: { from: orders, connection: db, method: insert }\n')
  await workspace.send('orders', [{ id: 1 }, { id: 2 }])
  const queued = await workspace.run('load log --json')
  expect(queued).toMatchObject({ status: 0, stderr: expect.stringContaining('warning appends-again') })
  expect((await workspace.run(`loads cancel ${JSON.parse(queued.stdout).id}`)).stdout).toContain(
    'log  cancelled  0%',
  )
  expect(await workspace.run('load log --from soon')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('bad-time'),
  })

  const { url } = await workspace.serve()
  const json = { 'content-type': 'application/json' }
  const { id } = JSON.parse(
    (await post(`${url}/v1/deliveries/log/load`, ndjson([{ from: '2020-01-01' }]), json)).text,
  )
  await expect
    .poll(async () => JSON.parse((await get(`${url}/v1/loads?delivery=log`)).text).loads)
    .toMatchObject([
      { state: 'cancelled' },
      { id, state: 'done', from: '2020-01-01T00:00:00.000Z', progress: 1, counts: { delivered: 2 } },
    ])
  expect((await site.rows('orders')).map((row) => row.id)).toEqual([1, 2, 1, 2])
  expect((await get(`${url}/v1/loads?newest=true&limit=1`)).json).toMatchObject({
    loads: [{ id }],
    more: true,
  })
  expect((await workspace.run('deliveries counts log --range 15m')).stdout).toMatch(/Z +loads +2 +2 +0 /)
  expect((await get(`${url}/v1/deliveries/log/counts?range=1y`)).status).toBe(400)
  expect((await get(`${url}/v1/deliveries/nope/counts`)).status).toBe(404)
  expect((await post(`${url}/v1/loads/${id}/cancel`)).status).toBe(409)
  expect((await post(`${url}/v1/deliveries/nope/load`)).status).toBe(404)
})
