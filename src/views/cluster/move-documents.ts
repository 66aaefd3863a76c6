import type { Effects } from '../../runtime/stage.ts'
import type { Store } from '../../storage/store.ts'
import { type Refresh, SLICE_DOCUMENTS_MAX } from '../engine/refresh.ts'
import { Rekeying } from '../rebuild/rekeying.ts'
import { documentTerms } from '../serving/indexes/terms.ts'
import { documentIn, documentRange, readMeta } from '../stored/document-row.ts'
import type { Move, ViewState } from '../stored/state.ts'
import { shelfOf, type Tables } from '../stored/tables.ts'
import type { View } from '../view.ts'

const DOCUMENTS_PER_SLICE = 512

interface MoveParts {
  readonly view: View
  readonly store: Store
  readonly tables: Tables
  readonly shared: ViewState
}

/**
 * Does a slice of moving the old documents to the new table, under their new keys and with their new terms.
 * Readers turn to it when it is full. The documents of HEADs that are gone are then deleted, before any other
 * is emitted.
 */
export async function stepMove(
  move: Move,
  parts: MoveParts,
  refresh: Refresh,
  effects: Effects,
): Promise<void> {
  const { view, store, tables, shared } = parts
  const own = shelfOf(view, shared.generation)
  if (!move.from) {
    for (const { id } of shared.shelf.heads.slice(own.heads.length)) {
      const keys = await tables.documents.keys({ ...documentRange(id), rowsMax: SLICE_DOCUMENTS_MAX })
      if (keys.length > 0) return void (await refresh(keys))
    }
    return void Object.assign(shared, { shelf: own, move: undefined })
  }
  const { from, after, done } = move
  const keys = new Rekeying(from.heads, own.heads)
  const rows = await (await store.table(from.table)).scan({ after, rowsMax: DOCUMENTS_PER_SLICE })
  for (const { key: oldKey, value, meta } of rows) {
    const [key, text] = [keys.newKey(oldKey), documentIn(value)]
    const terms = text === undefined ? undefined : documentTerms(view.indexes, text)
    effects.writes.push({ table: tables.documents, key, value, meta, terms })
    // Its entry in the replay queue goes by the old key. The sweep makes another if it is still too large.
    if (key !== oldKey && readMeta(meta).oversize) effects.resolved.push(oldKey)
  }
  shared.move = rows.length > 0 ? { from, after: rows.at(-1)?.key, done: done + rows.length } : { done }
  if (rows.length > 0) return
  const gone = from.heads.filter(({ id }) => keys.goneHeads.includes(id))
  shared.shelf = { ...own, heads: [...own.heads, ...gone] }
}
