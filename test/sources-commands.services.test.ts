import { expect, onTestFinished, test } from 'vitest'
import { openSite as openMysql } from '../src/sources/mysql/testing/site.ts'
import { openSite as openPostgres } from '../src/sources/postgres/testing/site.ts'
import { parseLines, Workspace } from './support/workspace.ts'

const SHOP = [
  'CREATE TABLE customers (id int PRIMARY KEY, name text)',
  'CREATE TABLE orders (id int PRIMARY KEY, customer_id int, total decimal(8,2), FOREIGN KEY (customer_id) REFERENCES customers (id))',
  'CREATE TABLE notes (note text)',
  "INSERT INTO customers VALUES (1, 'Harbour Books')",
  'INSERT INTO orders VALUES (7, 1, 42.50)',
]

async function newShop(openSite) {
  const site = await openSite()
  onTestFinished(() => site.remove())
  for (const statement of SHOP) await site.sql(statement)
  return { site, space: new Workspace({}) }
}

test('from a PostgreSQL database to a live document, and back to a clean server', async () => {
  const { site, space } = await newShop(openPostgres)
  const { password } = new URL(site.settings.url)
  const init = await space.run(['init', '--from', site.settings.url])
  expect(init).toMatchObject({ status: 0, stderr: expect.stringContaining('ADD PRIMARY KEY') })
  expect(
    [init.stdout + init.stderr, space.read('millrace.yaml'), space.read('.env')].map((text) =>
      text.includes(`:${password}@`),
    ),
  ).toEqual([false, false, true])

  const { server, url } = await space.serve()
  const document = () => fetch(`${url}/v1/views/customers360/1`).then((reply) => reply.text())
  await expect
    .poll(document)
    .toBe('{"id":1,"name":"Harbour Books","orders":[{"id":7,"customer_id":1,"total":42.50}]}')
  await site.sql('UPDATE orders SET total = 9.99')
  await expect.poll(document).toContain('9.99')

  const source = site.database
  const [asked, misspelt] = await Promise.all(
    ['public.orders', 'ordres'].map((table) => space.run(['snapshot', source, table])),
  )
  expect([asked.status, misspelt.status, misspelt.stderr]).toEqual([
    0,
    2,
    expect.stringContaining('Did you mean "orders"?'),
  ])
  const sent = async () => (await (await fetch(`${url}/v1/status`)).json()).stages[0].counts.sent
  await expect.poll(sent).toBe(4)
  await server.stop()
  expect((await space.run('status')).stdout).toMatch(/orders +done +1\n.*keeps [\d.]+ \w+ of log/s)

  // The server lets go of a slot some time after its reader has gone.
  await expect
    .poll(() => site.sql('SELECT active FROM pg_replication_slots WHERE database = current_database()'))
    .toEqual([{ active: false }])
  await site.sql(
    'SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()',
  )
  await site.sql('DELETE FROM orders')
  expect(await space.run('run --until-idle')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`Run \`millrace snapshot ${source}\``),
  })
  await space.run(`snapshot ${source}`)
  await space.serve().then(async (again) => {
    await expect
      .poll(() => fetch(`${again.url}/v1/views/customers360/1`).then((reply) => reply.text()))
      .toContain('"orders":[]')
  })

  expect(await space.run(`detach ${source}`)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Removed the replication slot'),
  })
  expect(
    await site.sql(
      'SELECT slot_name FROM pg_replication_slots WHERE database = current_database() UNION SELECT pubname FROM pg_publication',
    ),
  ).toEqual([])
})

test('from a MySQL database to documents of the root that is asked for', async () => {
  const { site, space } = await newShop(openMysql)
  expect((await space.run(['init', '--from', site.settings.url, '--root', 'orders'])).status).toBe(0)
  expect((await space.run('run --until-idle')).status).toBe(0)
  expect(parseLines((await space.run('dump orders360')).stdout)).toEqual([
    { id: 7, customer_id: 1, total: 42.5, customer: { id: 1, name: 'Harbour Books' } },
  ])
})
