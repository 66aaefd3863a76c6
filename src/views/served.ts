import type { Row, Store, Table } from '../storage/store.ts'
import { Rekeying } from './rebuild/rekeying.ts'
import { readEarlier } from './rebuild/rows.ts'
import type { DocumentIndex } from './serving/indexes/declared.ts'
import { isDraft, readMeta } from './stored/document-row.ts'
import { StateRow, shelfServed } from './stored/state.ts'
import { shelfOf } from './stored/tables.ts'
import type { View } from './view.ts'

/** The generation of a view that readers see. */
export interface Served {
  /** The definition that made the documents. Until a rebuild takes over, that is not the project's. */
  readonly view: View
  /** The documents. */
  readonly table: Table
  readonly indexes: readonly DocumentIndex[]
}

/** Finds what readers are to see of a view, in any process. */
export class Serving {
  readonly #view: View
  readonly #store: Store
  #stateRow: StateRow | undefined
  #known: { readonly tag: string | undefined; readonly served: Served } | undefined

  constructor(view: View, store: Store) {
    this.#view = view
    this.#store = store
  }

  /** Runs `work` again if another generation took over meanwhile, as the old one's tables then begin to empty. */
  async read<Result>(work: (served: Served) => Promise<Result>): Promise<Result> {
    this.#stateRow ??= await StateRow.open(this.#store, this.#view)
    for (const stateRow = this.#stateRow; ; this.#known = undefined) {
      const known = this.#known
      const tag = known ? known.tag : await stateRow.tag()
      const attempt = async (): Promise<Result> => {
        const served = known?.served ?? (await this.#open(stateRow))
        this.#known = { tag, served }
        return work(served)
      }
      const [outcome] = await Promise.allSettled([attempt()])
      if ((await stateRow.tag()) !== tag) continue
      if (outcome.status === 'rejected') throw outcome.reason
      return outcome.value
    }
  }

  async #open(stateRow: StateRow): Promise<Served> {
    const [store, state] = [this.#store, await stateRow.read()]
    const shelf = state ? shelfServed(state) : shelfOf(this.#view, 1)
    const earlier = await readEarlier(store, this.#view, shelf)
    const view = earlier ?? this.#view
    let table = await store.table(shelf.table)
    if (state?.handover) {
      const { from } = state.handover
      table = withLastFitting(table, await store.table(from.table), new Rekeying(from.heads, shelf.heads))
    }
    return { view, table, indexes: earlier?.indexes ?? [] }
  }
}

/** A draft that is too large has no text. Until it is announced, the last version that fitted is in the old table. */
function withLastFitting(own: Table, told: Table, keys: Rekeying): Table {
  const isBlank = (meta: string | undefined): boolean => isDraft(meta) && readMeta(meta as string).oversize
  async function lastOf(key: string): Promise<Row | undefined> {
    const [last] = await told.get([keys.oldKey(key) ?? ''])
    // Without that row, it may just have been announced.
    return last ? { ...last, key } : (await own.get([key]))[0]
  }
  async function filled<Item extends Row | undefined>(reading: Promise<Item[]>): Promise<Item[]> {
    const rows = await reading
    for (const [at, row] of rows.entries())
      if (row && isBlank(row.meta)) rows[at] = ((await lastOf(row.key)) ?? row) as Item
    return rows
  }
  return {
    name: own.name,
    get: (rowKeys) => filled(own.get(rowKeys)),
    getPage: (rowKeys) => filled(own.getPage(rowKeys)),
    scan: (range) => filled(own.scan(range)),
    async getMeta(rowKeys) {
      const metas = await own.getMeta(rowKeys)
      for (const [at, meta] of metas.entries())
        if (isBlank(meta)) metas[at] = (await lastOf(rowKeys[at] as string))?.meta
      return metas
    },
    keys: (range) => own.keys(range),
    find: (index, probes, rowsMax) => own.find(index, probes, rowsMax),
    count: (index, terms) => own.count(index, terms),
  }
}
