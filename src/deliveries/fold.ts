import type { Target } from './destination.ts'
import { type Pending, rankOf, variationText } from './item.ts'

interface Survivors {
  readonly put?: Pending | undefined
  /** It keeps the other columns, so the put before it must be written too. */
  readonly remover?: Pending | undefined
}

export interface Folded {
  /** Other items of their key make these needless: without them, an upsert ends the same. */
  readonly dropped: ReadonlySet<Pending>
  /** The doomed puts that no other row follows. */
  readonly doomed: readonly Pending[]
}

export const UNFOLDED: Folded = { dropped: new Set(), doomed: [] }

export function fold(items: readonly Pending[], { mode }: Target): Folded {
  const dropped = new Set<Pending>()
  const byKey = new Map<string, Survivors>()
  for (const item of items) {
    const { key, row } = item.change
    const isPut = row.action === 'put'
    const { put, remover } = byKey.get(key) ?? {}
    const current = remover ?? put
    if (current && !appliesAfter(item, current)) {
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
  const doomed: Pending[] = []
  for (const { put, remover } of byKey.values()) if (put?.change.isDoomed && !remover) doomed.push(put)
  return { dropped, doomed }
}

function appliesAfter({ change }: Pending, earlier: Pending): boolean {
  const [incoming, stored] = [rankOf(variationText(change)), rankOf(variationText(earlier.change))]
  return change.row.action === 'put' ? incoming > stored : incoming >= stored
}
