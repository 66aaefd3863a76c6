import { supersedes } from '../model/variation.ts'
import type { Target } from './destination.ts'
import { type Pending, rankOf, variationText } from './item.ts'

interface Survivors {
  put?: Pending | undefined
  /** It keeps the other columns, so the put before it must be written too. */
  remover?: Pending | undefined
}

/** The items that later or newer ones of their key make needless: without them, an upsert ends the same. */
export function needless(items: readonly Pending[], { mode }: Target): Set<Pending> {
  const dropped = new Set<Pending>()
  const byKey = new Map<string, Survivors>()
  for (const item of items) {
    const { key, row } = item.change
    const isPut = row.action === 'put'
    const { put, remover } = byKey.get(key) ?? {}
    const current = remover ?? put
    if (
      current &&
      !supersedes(rankOf(variationText(item.change)), rankOf(variationText(current.change)), !isPut)
    ) {
      dropped.add(item)
      continue
    }
    if (remover) dropped.add(remover)
    if (put && isPut && mode === 'replace') dropped.add(put)
    // The earlier delete would have made the row that keeps older changes out.
    if (row.action === 'retire' && remover?.change.row.action === 'delete')
      item.change = { ...item.change, row: { ...row, action: 'delete' } }
    byKey.set(key, isPut ? { put: item } : { put, remover: item })
  }
  return dropped
}
