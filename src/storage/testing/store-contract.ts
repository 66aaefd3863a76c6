import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { findPages, scanPages } from '../paging.ts'
import {
  justAfter,
  type Probe,
  type Put,
  type Row,
  type Store,
  type Table,
  type Terms,
  type Write,
} from '../store.ts'
import { ODD_TEXTS } from './messages.ts'
import { newSite, type OpenStorage } from './site.ts'

/** On the servers, where each takes scores of round trips, CI tries fewer. */
const TRIALS = Number(process.env.STORE_TRIALS ?? 100)

const SINGLE = 0
const MULTI = 1
const INDEXES = [{ multi: false }, { multi: true }]

/** Keys and terms at the edges of what is allowed, in order. */
const ODD_KEYS = [
  '',
  '\x01',
  '\x02',
  ' ',
  '"',
  '$a.b',
  '01',
  '1',
  '1.0',
  'A',
  '\\',
  '__proto__',
  'a',
  'a\x01',
  'é',
  '\ud7ff',
]

type Draft = Omit<Put, 'table'> | { readonly key: string; readonly value: null }

/** An empty store and the way to write to it. It is removed when the test ends. */
export type NewStore = () => Promise<{
  readonly store: Store
  write(change: { readonly writes: readonly Write[] }): Promise<void>
}>

/** What the store of every `Storage` promises. */
export function storeContract(name: string, open: OpenStorage): void {
  bareStoreContract(name, async () => {
    const storage = await newSite(open).open()
    return { store: storage.store, write: ({ writes }) => storage.commit({ writes, messages: [] }) }
  })
}

/** What every `Store` promises, with or without a log beside it. */
export function bareStoreContract(name: string, open: NewStore): void {
  describe(`${name} store`, () => {
    describe('tables', () => tablesContract(open))
    describe('rows', () => rowsContract(open))
    describe('indexes', () => indexesContract(open))
    test('behaves as a map that is sorted and filtered for each read', () => modelContract(open))
  })
}

async function setUp(open: NewStore) {
  const storage = await open()
  const table = await storage.store.table({ name: 't', indexes: INDEXES })
  const write = (drafts: readonly Draft[], into = table): Promise<void> =>
    storage.write({ writes: drafts.map((draft): Write => ({ ...draft, table: into })) })
  return { store: storage.store, table, write }
}

async function collect(pages: AsyncIterable<readonly Row[]>): Promise<Row[]> {
  const rows: Row[] = []
  for await (const page of pages) rows.push(...page)
  return rows
}

function keysOf(rows: readonly Row[] = []): string[] {
  return rows.map(({ key }) => key)
}

function tablesContract(open: NewStore): void {
  test('any name makes a table of its own', async () => {
    const { store, write } = await setUp(open)
    const names = ['T', 'view/a.b', '$x', '__proto__', 'a"; --', 'tables', '日本', '1', '01', 'n'.repeat(500)]
    for (const name of names) await write([{ key: 'k', value: name }], await store.table({ name }))
    expect((await store.tables()).sort()).toEqual([...names, 't'].sort())
    for (const name of names) {
      const table = await store.table({ name })
      expect([table.name, await table.scan({ rowsMax: 9 })]).toMatchObject([name, [{ value: name }]])
    }
  })

  test('opening a table several times at once makes it once', async () => {
    const { store } = await setUp(open)
    await Promise.all([1, 2, 3].map(() => store.table({ name: 'new' })))
    expect((await store.tables()).sort()).toEqual(['new', 't'])
  })

  test("a table's indexes are fixed", async () => {
    const { store } = await setUp(open)
    await expect(store.table({ name: 't', indexes: [{ multi: true }] })).rejects.toThrow('other indexes')
  })

  test('drop removes a table with its rows and indexes', async () => {
    const { store, write } = await setUp(open)
    await write([{ key: 'k', value: 'v', terms: ['x', ['x']] }])
    await store.drop('t')
    await store.drop('t')
    expect(await store.tables()).toEqual([])
    const table = await store.table({ name: 't', indexes: [{ multi: true }, { multi: true }] })
    expect([await table.scan({ rowsMax: 9 }), await table.count(MULTI, ['x'])]).toEqual([[], [0]])
  })
}

function rowsContract(open: NewStore): void {
  test('get and getMeta answer for each key, in the order asked', async () => {
    const { table, write } = await setUp(open)
    const full = { key: 'b', value: '2', meta: 'm', terms: ['x', ['y', 'z']] }
    await write([{ key: 'a', value: '1' }, full])
    const bare = { key: 'a', value: '1', meta: '', terms: [null, null] }
    expect(await table.get(['b', 'c', 'a', 'b'])).toEqual([full, undefined, bare, full])
    expect(await table.getMeta(['b', 'c', 'a', 'b'])).toEqual(['m', undefined, '', 'm'])
    expect([await table.get([]), await table.getMeta([])]).toEqual([[], []])
  })

  test('values and notes are any text', async () => {
    const { table, write } = await setUp(open)
    const notes = ODD_TEXTS.map((text) => text.replaceAll('\0', ''))
    const rows = ODD_TEXTS.map((value, index) => ({
      key: `${index}`,
      value,
      meta: notes[index] as string,
      terms: ['x', null],
    }))
    await write(rows)
    expect(await table.get(keysOf(rows))).toEqual(rows)
    expect(await table.getMeta(keysOf(rows))).toEqual(notes)
    expect(await table.scan({ rowsMax: 99 })).toEqual(rows)
    expect(await table.find(SINGLE, ['x'], 99)).toEqual([{ rows }])
  })

  test('takes and gives tens of thousands of rows in one call', async () => {
    const { table, write } = await setUp(open)
    const keys = Array.from({ length: 40_001 }, (_, index) => `${index}`)
    await write(keys.map((key) => ({ key, value: key })))
    expect((await table.get(keys)).map((row) => row?.value)).toEqual(keys)
  })

  test('a scan leaves out both of its bounds', async () => {
    const { table, write } = await setUp(open)
    await write(ODD_KEYS.toReversed().map((key) => ({ key, value: '' })))
    expect(await table.keys({ after: '', rowsMax: 2 })).toEqual(ODD_KEYS.slice(1, 3))
    expect(await table.keys({ after: 'a', before: 'é', rowsMax: 99 })).toEqual(['a\x01'])
    expect(keysOf(await table.scan({ rowsMax: 3 }))).toEqual(ODD_KEYS.slice(0, 3))
    expect(keysOf(await table.scan({ after: '', rowsMax: 99 }))).toEqual(ODD_KEYS.slice(1))
    expect(keysOf(await table.scan({ after: 'a', before: 'é', rowsMax: 99 }))).toEqual(['a\x01'])
  })

  test('large rows cut pages short, and paging still finds them all', async () => {
    const { table, write } = await setUp(open)
    const keys = [...'abcdefghijkl']
    await write(keys.map((key) => ({ key, value: key.repeat(3 * 2 ** 20), terms: ['x', ['x']] })))
    expect((await table.scan({ rowsMax: 99 })).length).toBeLessThan(keys.length)
    const page = await table.getPage(['missing', ...keys])
    expect(page.length).toBeGreaterThan(1)
    expect(page.length).toBeLessThan(keys.length)
    expect(page.map((row) => row?.key)).toEqual([undefined, ...keys].slice(0, page.length))
    expect(await table.get(keys)).toHaveLength(keys.length)
    const [first, second] = await table.find(SINGLE, ['x', 'x'], 99)
    expect(first?.rows.length).toBeGreaterThan(0)
    expect([first?.next, second?.next]).not.toContain(undefined)
    const resumed = await collect(findPages(table, SINGLE, second?.next as Probe, 99))
    expect(keysOf([...(second?.rows ?? []), ...resumed])).toEqual(keys)
    for (const pages of [scanPages(table, 99), findPages(table, MULTI, 'x', 99)]) {
      const rows = await collect(pages)
      expect(rows.map(({ value }) => [value.at(-1), value.length])).toEqual(
        keys.map((key) => [key, 3 * 2 ** 20]),
      )
    }
  })
}

function indexesContract(open: NewStore): void {
  const rows = [
    { key: 'c', value: '', terms: ['x', ['x', 'y']] },
    { key: 'b', value: '', terms: ['y', []] },
    { key: 'a', value: '', terms: ['x', ['y', 'z']] },
    { key: 'd', value: '', terms: [null, 'x'] },
  ]

  test('each probe finds its rows by term, then by key, once for each term that matches', async () => {
    const { table, write } = await setUp(open)
    await write(rows)
    const probes = ['x', 'none', { from: 'x', to: 'z' }, { from: 'x', to: justAfter('y'), afterKey: 'c' }]
    const find = async (index: number): Promise<string[]> =>
      (await table.find(index, probes, 9)).map((found) => keysOf(found.rows).join(''))
    expect(await find(SINGLE)).toEqual(['ac', '', 'acb', 'b'])
    expect(await find(MULTI)).toEqual(['cd', '', 'cdac', 'dac'])
  })

  test('a look-up goes on from a stored probe, and says when it is complete', async () => {
    const { table, write } = await setUp(open)
    await write(rows)
    const [first] = await table.find(MULTI, [{ from: 'x', to: 'z' }], 2)
    const [second] = await table.find(MULTI, [JSON.parse(JSON.stringify(first?.next))], 2)
    expect(keysOf(first?.rows)).toEqual(['c', 'd'])
    expect([keysOf(second?.rows), second?.next]).toEqual([['a', 'c'], undefined])
  })

  test('replacing or deleting a row removes its old terms', async () => {
    const { table, write } = await setUp(open)
    await write(rows)
    await write([
      { key: 'c', value: '', terms: ['z', ['z']] },
      { key: 'a', value: null },
    ])
    expect(await table.count(SINGLE, ['x', 'y', 'z'])).toEqual([0, 1, 1])
    expect(await table.count(MULTI, ['x', 'y', 'z'])).toEqual([1, 0, 1])
  })

  test('many rows change their terms at once, and of two writes the later holds', async () => {
    const { table, write } = await setUp(open)
    const moved = (single: string | null, multi: string, count: number): Draft[] =>
      Array.from({ length: count }, (_, index) => ({ key: `k${index}`, value: '', terms: [single, [multi]] }))
    await write(moved('x', 'x', 100))
    await write([
      ...moved('y', 'x', 100),
      ...moved(null, 'x', 70),
      ...moved('z', 'z', 40),
      ...moved('x', 'x', 5),
    ])
    expect(await table.count(SINGLE, ['x', 'y', 'z'])).toEqual([5, 30, 35])
    expect(await table.count(MULTI, ['x', 'y', 'z'])).toEqual([65, 0, 35])
  })
}

async function modelContract(open: NewStore): Promise<void> {
  const { table, write } = await setUp(open)
  const word = fc.constantFrom(...ODD_KEYS)
  const anyTerms = fc.tuple(fc.option(word), fc.option(fc.uniqueArray(word, { maxLength: 4 })))
  // Often a row is written again with the terms that it had.
  const terms = fc.oneof(anyTerms, fc.constant<Terms[]>(['a', ['a', '1']]))
  const put = fc.record({ key: word, value: fc.string(), meta: fc.string(), terms })
  const remove = fc.record({ key: word, value: fc.constant(null) })
  const commit = fc.oneof(fc.array(fc.oneof(put, remove)), fc.array(put, { minLength: 30, maxLength: 70 }))
  const probe = fc.oneof(
    word,
    fc.record({ from: word, to: word, afterKey: word }, { requiredKeys: ['from', 'to'] }),
  )
  const reads = fc.record({ probes: fc.array(probe), rowsMax: fc.integer({ min: 1, max: 6 }) })
  const property = fc.asyncProperty(
    fc.array(commit, { maxLength: 4 }),
    reads,
    async (commits, { probes, rowsMax }) => {
      // Each run begins by deleting what the last one left, so a stale entry of an index shows too.
      await write(ODD_KEYS.map((key) => ({ key, value: null })))
      for (const drafts of commits) await write(drafts)
      const latest = new Map(
        commits.flat().map((draft) => [draft.key, draft.value === null ? undefined : draft]),
      )
      const rows = ODD_KEYS.flatMap((key) => latest.get(key) ?? [])
      expect(await table.get(ODD_KEYS)).toEqual(ODD_KEYS.map((key) => latest.get(key)))
      expect(await collect(scanPages(table, rowsMax))).toEqual(rows)
      expect(await table.keys({ rowsMax: 99 })).toEqual(keysOf(rows))
      for (const index of [SINGLE, MULTI]) await expectIndex(table, index, rows, probes, rowsMax)
    },
  )
  await fc.assert(property, { seed: 3, numRuns: TRIALS })
}

async function expectIndex(
  table: Table,
  index: number,
  rows: Row[],
  probes: Probe[],
  rowsMax: number,
): Promise<void> {
  const rowsWith = (term: string): Row[] => rows.filter(({ terms }) => [terms[index]].flat().includes(term))
  expect(await table.count(index, ODD_KEYS)).toEqual(ODD_KEYS.map((term) => rowsWith(term).length))
  const together = await table.find(index, probes, rowsMax)
  for (const [at, probe] of probes.entries()) {
    const expected = ODD_KEYS.flatMap((term) => rowsWith(term).filter(({ key }) => matches(probe, term, key)))
    expect(await collect(findPages(table, index, probe, rowsMax))).toEqual(expected)
    expect(together[at]?.rows).toEqual(expected.slice(0, rowsMax))
    expect(together[at]?.next !== undefined).toBe(expected.length > rowsMax)
  }
}

function matches(probe: Probe, term: string, key: string): boolean {
  if (typeof probe === 'string') return term === probe
  if (term === probe.from && probe.afterKey !== undefined && key <= probe.afterKey) return false
  return probe.from <= term && term < probe.to
}
