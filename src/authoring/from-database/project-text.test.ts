import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { expandVariables } from '../../connections/environment.ts'
import { loadSettings } from '../../project/load.ts'
import { likelyRoot, nest } from './nesting.ts'
import { projectText } from './project-text.ts'

/** Each link is a column and the table whose `id` it refers to. */
function table(name, links = {}, { key = ['id'], schema = 'public', columns = [] } = {}) {
  const foreignKeys = Object.entries(links).map(([column, target]) => ({
    columns: [column],
    target: { schema: 'public', name: target },
    targetColumns: ['id'],
  }))
  const names = [...key, ...Object.keys(links), ...columns]
  return {
    schema,
    name,
    isAtHand: schema === 'public',
    key,
    foreignKeys,
    columns: names.map((each) => ({ name: each })),
  }
}

/** The project as Millrace reads it, which must be valid. */
async function drawn(tables, root = likelyRoot(tables)) {
  const sketch = {
    type: 'postgres',
    name: 'shop',
    variable: 'URL',
    tables,
    leftOut: [],
    view: nest(root, tables),
  }
  const { value } = expandVariables(
    parse(projectText(sketch).text),
    () => 'postgres://127.0.0.1/shop',
    expect.fail,
  )
  expect((await loadSettings(value)).warnings).toEqual([])
  return value
}

test('lists hang below the root, and look-ups lead away from it', async () => {
  const { views, sources } = await drawn([
    table('countries'),
    table('customers', { country_id: 'countries', referrerId: 'customers' }, { columns: ['country'] }),
    table('items', { order_id: 'orders', product_id: 'products' }),
    table('orders', { buyer_id: 'customers', payer_id: 'customers' }),
    table('products'),
    table('profiles', { customer_id: 'customers' }, { key: ['customer_id'] }),
    table('reviews', { product_id: 'products' }),
  ])
  const product = { from: 'products', on: { id: 'product_id' }, one: true }
  expect(views).toEqual({
    customers360: {
      from: 'customers',
      join: {
        country_2: { from: 'countries', on: { id: 'country_id' }, one: true },
        referrer: { from: 'customers', on: { id: 'referrerId' }, one: true },
        orders_by_buyer: {
          from: 'orders',
          on: { buyer_id: 'id' },
          join: { items: { on: { order_id: 'id' }, join: { product } } },
        },
        orders_by_payer: { from: 'orders', on: { payer_id: 'id' } },
        profiles: { on: { customer_id: 'id' }, one: true },
      },
    },
  })
  expect(sources.shop.tables).toEqual([
    'countries',
    'orders',
    'items',
    'products',
    'profiles',
    'customers',
    'reviews',
  ])
})

test('odd names stay names', async () => {
  const odd = `a: #\${HOME}\n"b"`
  const tables = [
    table('null'),
    table(odd, { 'no #1': 'null', 'a.b': 'null' }),
    table('null', {}, { schema: 'old' }),
  ]
  const { views, sources } = await drawn(tables, tables[0])
  expect(sources.shop.tables).toEqual([odd, 'null', { name: 'old.null', to: 'old_null' }])
  expect(views.null360.join).toEqual({ [odd]: { from: 'a_____HOME___b_', on: { 'no #1': 'id' } } })
})

test('a web of tables gives a view of bounded size', async () => {
  const names = Array.from({ length: 40 }, (_, index) => `t${index}`)
  const links = Object.fromEntries(names.map((name) => [`${name}_id`, name]))
  const { views } = await drawn(names.map((name) => table(name, links)))
  expect(JSON.stringify(views).match(/"on"/g)).toHaveLength(24)
})
