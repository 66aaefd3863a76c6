// What each page takes for granted: the rest of its project, its files, and its data.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { systemClock } from '../../src/model/clock.ts'
import { connect } from '../../src/storage/sqlite/driver.ts'
import { openSqliteStorage } from '../../src/storage/sqlite/sqlite-storage.ts'
import { CHECKOUT } from '../support/clone.ts'
import { manyRows, ndjson, SHOP } from '../support/workspace.ts'
import type { Page } from './pages.ts'
import type { Reader } from './reader.ts'

export interface Start {
  /** Settings beneath each of the page's YAML blocks. */
  readonly given?: string
  /** Settings that replace the page's when it is run, so that it needs no other system. */
  readonly instead?: string
  readonly files?: Readonly<Record<string, string>>
  /** Comes before the page's first command. `run` takes a command that must succeed. */
  prepare?(reader: Reader, run: Run): Promise<void>
}

type Run = (command: string) => Promise<void>

const MAIL = 'connections: { mail: { type: preview }, phone: { type: preview } }\n'
const WAREHOUSE = 'connections: { warehouse: { type: sqlite, path: ./warehouse.db } }\n'
const ORDERS = 'streams: { orders: { key: id } }\n'
const ORDERS_COPY = 'deliveries: { orders-copy: { from: orders, connection: warehouse, table: orders } }\n'
const HELLO = `{ connection: mail, from: shop@example.com, to: "{{ email }}", subject: Hello, text: "Hello {{ name }}" }`
const PEOPLE = 'E-Mail,Score\nada@example.com,1200\ngrace@example.com,3400\n'

const SHOP_DATA = {
  customers: [{ id: 42, name: 'Ada', email: 'ada@example.com', tier: 'gold', points: 1200 }],
  orders: [{ id: 1, customerId: 7, total: 120 }],
}

/** Sends rows to streams, and then runs commands. */
function filled(streams: Record<string, unknown[]>, ...commands: string[]): NonNullable<Start['prepare']> {
  return async (reader, run) => {
    for (const [stream, rows] of Object.entries(streams)) {
      reader.write(`${stream}.ndjson`, ndjson(rows))
      await run(`millrace send ${stream} ${stream}.ndjson`)
    }
    for (const command of commands) await run(command)
  }
}

function example(name: string): Start {
  const folder = join(CHECKOUT, 'examples', name)
  const names = readdirSync(folder).filter((each) => !each.startsWith('.'))
  const files = Object.fromEntries(names.map((each) => [each, readFileSync(join(folder, each), 'utf8')]))
  return { given: files['millrace.yaml'], files }
}

function tamper(reader: Reader, sql: string): void {
  const warehouse = connect(reader.path('warehouse.db'))
  warehouse.exec(sql)
  warehouse.close()
}

/** Renames the first document's Ada, and removes the second document. */
async function damageView(reader: Reader): Promise<void> {
  const storage = await openSqliteStorage(reader.path('.millrace'), systemClock)
  const name = (await storage.store.tables()).find((each) => each.endsWith('/documents')) as string
  const table = await storage.store.table({ name })
  const [ada, other] = await table.scan({ rowsMax: 2 })
  const writes = [
    { ...ada, table, value: ada.value.replace('Ada', 'Eve') },
    { table, key: other.key, value: null },
  ]
  await storage.commit({ writes, messages: [] })
  await storage.close()
}

const STARTS: Record<string, Start> = {
  'docs/backup.md': { given: SHOP, prepare: filled(SHOP_DATA) },
  'docs/caches.md': {
    given: `
views: { customer360: { from: customers } }
processors: { enrich: { from: orders, to: orders.enriched, script: ./enrich.js } }`,
  },
  'docs/commands.md': {
    given: SHOP,
    async prepare(reader, run) {
      await filled(SHOP_DATA)(reader, run)
      reader.write('bad.ndjson', ndjson([{ id: 7, total: 'lots' }]))
      await run('! millrace send orders bad.ndjson')
    },
  },
  'docs/deliveries.md': { given: WAREHOUSE + ORDERS_COPY },
  'docs/deploy.md': { prepare: filled({}, 'millrace init') },
  'docs/faircom.md': { given: 'tables: {}' },
  'docs/filters.md': { given: 'views: { customer360: { from: customers } }' },
  'docs/http.md': { given: SHOP, prepare: filled(SHOP_DATA) },
  'docs/infor.md': { files: { 'stock.ndjson': ndjson([{ site: 1, 'item no': 7, meta: { version: 1 } }]) } },
  'docs/input.md': {
    files: { 'export.csv': 'id,name\n1,Ada\n', 'export.json': '{"data":[{"id":7,"version":1}]}' },
  },
  'docs/journey-imports.md': {
    given: 'journeys: {}',
    files: {
      'people.csv': `${PEOPLE}linus@example.com,many\nedsger@example.com,10\n`,
      'january.csv': PEOPLE,
      'inbox/2026/people.csv': PEOPLE,
    },
    prepare: filled({}, 'gzip < january.csv > february.csv.gz'),
  },
  'docs/journey-messages.md': { given: MAIL },
  'docs/journey-operations.md': {
    given: `${MAIL}
streams: { customers: { key: id }, orders: { key: id } }
journeys:
  welcome:
    entry: [{ stream: customers }]
    audience: { id: id, fields: { email: { type: string, masked: true } } }
    goal: { stream: orders, on: { customerId: id } }
    steps: { hello: { email: ${HELLO}, next: rest }, rest: { delay: 1d } }`,
    files: { 'addresses.txt': 'ada@example.com\n' },
    async prepare(reader, run) {
      await run('millrace journey publish welcome')
      const ann = { email: 'ann@example.com', id: 1, name: 'Ann', tier: 'gold' }
      const data = { customers: [ann, { id: 2 }, { id: 3 }], orders: [{ id: 1, customerId: 3 }] }
      await filled(data, 'millrace run')(reader, run)
    },
  },
  'docs/journey-steps.md': {
    given: `${MAIL}
views: { customer360: { from: customers } }
journeys: { welcome: { steps: { hello: { email: ${HELLO} } } } }`,
  },
  'docs/journeys.md': {
    given: `${MAIL}journeys: { welcome: { steps: { hello: { email: ${HELLO}, next: offer }, offer: { email: ${HELLO} } } } }`,
    instead: 'connections: { mail: { type: preview, url: null } }',
  },
  'docs/monitoring.md': { given: SHOP },
  'docs/mqtt-publish.md': {
    given: 'streams: { machines: { key: id } }',
    prepare: filled({ machines: [{ id: 7, name: 'Press', rpm: 1200 }] }),
  },
  'docs/processors.md': { files: { 'draft.js': 'export default (message) => [message]' } },
  'docs/sql.md': {
    given: 'tables: { readings: { topics: [plant/+/temp] } }',
    prepare: filled(
      {},
      `millrace tables insert readings '{"celsius":71.5}' --topic plant/press-1/temp`,
      `millrace tables insert readings '{"celsius":68}' --topic plant/press-2/temp`,
    ),
  },
  'docs/state.md': {
    given: WAREHOUSE + ORDERS + ORDERS_COPY,
    async prepare(reader, run) {
      tamper(reader, 'CREATE TABLE orders (id PRIMARY KEY, _variation BIGINT, _deleted BOOLEAN)')
      await filled({ orders: manyRows(3, 1) }, 'millrace run --until-idle')(reader, run)
      await run('millrace load orders-copy')
      reader.write('millrace.yaml', ORDERS)
    },
  },
  'docs/steps.md': { files: { 'customer.schema.json': '{"required":["id"]}' } },
  'docs/testing.md': {
    ...example('abandoned-cart'),
    files: { 'shoppers.csv': 'id,name,email,wantsMail\n1,Ada,ada@example.com,true\n' },
  },
  'docs/transactions.md': { given: 'streams: { accounts: { key: id }, holds: { key: id } }' },
  'docs/transforms.md': {
    prepare: filled(
      {},
      `millrace tables insert readings${` '{"celsius":20}'`.repeat(8)} --topic plant/a/temp`,
    ),
  },
  'docs/verify.md': {
    given: `${SHOP}${WAREHOUSE}deliveries: { order-rows: { from: orders, connection: warehouse } }`,
    async prepare(reader, run) {
      const orders = manyRows(5).map(({ id }) => ({ id, total: 25.5 }))
      const customers = [{ id: 42, name: 'Ada' }, { id: 43 }]
      await filled({ customers, orders }, 'millrace run --until-idle')(reader, run)
      await damageView(reader)
      tamper(reader, 'UPDATE orders SET total = 12 WHERE id = 2; UPDATE orders SET id = 9001 WHERE id = 3')
    },
  },
  'docs/verify-deliveries.md': {
    given: WAREHOUSE + ORDERS + ORDERS_COPY,
    async prepare(reader, run) {
      const orders = manyRows(1203).map(({ id }) => ({ id, total: 12.5 }))
      await filled({ orders }, 'millrace run --until-idle')(reader, run)
      tamper(reader, 'UPDATE orders SET total = 12 WHERE id = 7; UPDATE orders SET id = 9001 WHERE id = 8')
    },
  },
  'docs/view-serving.md': { given: SHOP, prepare: filled(SHOP_DATA) },
  'docs/why.md': {
    given: `
streams: { customers: { key: id }, orders: { key: id }, items: { key: [orderId, sku] }, products: { key: sku } }
views:
  customer360:
    from: customers
    join:
      orders:
        on: { customerId: id }
        where: { status: { $ne: CANCELLED } }
        orderBy: { id: desc }
        limit: 2
        join: { products: { through: { from: items, on: { orderId: id } }, on: { sku: sku } } }`,
    prepare: filled({
      customers: [{ id: 42 }],
      orders: [
        ...[42, 42, 42, '42'].map((customerId, index) => ({ id: index + 1, customerId })),
        { id: 5, customerId: 42, status: 'CANCELLED' },
      ],
      items: [{ orderId: 3, sku: 'ESP' }],
      products: [{ sku: 'ESP' }],
    }),
  },
  'examples/abandoned-cart/README.md': example('abandoned-cart'),
  'examples/factory/README.md': example('factory'),
}

export function startOf({ path }: Page): Start {
  return STARTS[path] ?? {}
}
