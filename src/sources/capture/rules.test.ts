import { expect, test } from 'vitest'
import { loadSettings } from '../../project/load.ts'
import { Rules } from './rules.ts'
import { databaseSources } from './settings.ts'

const TABLES = ['public.orders', 'public.order_items', 'public.Größe 1', 'public.a.b', 'sales.orders'].map(
  (full) => {
    const [, schema, name] = /^(\w+)\.(.*)/.exec(full)
    return { schema, name, isAtHand: schema === 'public' }
  },
)

test.each([
  [{}, ['orders', 'order_items', 'Gr__e_1', 'a.b', undefined]],
  [
    { tables: ['order*s'], prefix: 'shop.' },
    ['shop.orders', 'shop.order_items', undefined, undefined, undefined],
  ],
  [
    { tables: ['*.orders', { name: 'sales.orders', to: 'sold' }] },
    ['orders', undefined, undefined, undefined, 'sold'],
  ],
  [
    { tables: ['*', 'orders'], exclude: ['o*', 'public.a.b'] },
    ['orders', undefined, 'Gr__e_1', undefined, undefined],
  ],
  [
    { tables: ['orders*s', 'Orders', 'a.b', '*r*r*_*'] },
    [undefined, 'order_items', undefined, undefined, undefined],
  ],
])('%j gives each table its stream', (own, streams) => {
  const rules = new Rules(databaseSources[0].parse({ type: 'postgres', connection: 'db', ...own }))
  expect(TABLES.map((table) => rules.streamOf(table))).toEqual(streams)
})

test.each([
  [{ tables: ['a', 'a'] }, 'tables.1 repeated-table'],
  [{ tables: ['a', 'sales.a'] }, 'tables.1 shared-stream'],
  [{ tables: [{ name: 'a*', to: 'b' }] }, 'tables.0.to pattern-with-stream'],
  [{ tables: [{ name: 'a', to: 'b c' }] }, 'tables.0.to bad-stream'],
  [{ tables: [{ name: 'a', columns: ['x'], without: ['y'] }] }, 'tables.0.without both-column-lists'],
  [{ type: 'mongodb', tables: [{ name: 'a', without: ['auth.password'] }] }, 'tables.0 nested-column'],
  [{ prefix: '/' }, 'prefix bad-stream'],
  [{ connection: 'bd' }, 'connection unknown-connection'],
  [{ type: 'mysql' }, 'connection wrong-connection'],
])('%j is refused without a server', async (own, problem) => {
  const connections = { db: { type: 'postgres', url: 'postgres://127.0.0.1/shop' } }
  const sources = { shop: { type: 'postgres', connection: 'db', ...own } }
  await expect(loadSettings({ connections, sources })).rejects.toThrow(`settings.sources.shop.${problem}`)
})
