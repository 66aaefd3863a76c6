// How `verify --repair` tells a view's worker what to mend: by requested entries of the replay queue.

import { hash } from 'node:crypto'
import type { Variation } from '../../model/variation.ts'
import type { QueueEntry } from '../../runtime/replay-queue.ts'
import type { Row } from '../../storage/store.ts'

/** Marks an entry whose context is an order. No document has this key. */
export const ORDER_SUBJECT = 'repair'

export function isOrder({ subject }: QueueEntry): boolean {
  return subject === ORDER_SUBJECT
}

export interface RecordRepair {
  readonly kind: 'record'
  readonly node: number
  readonly key: string
  /** The `digestOf` the row that was found wrong. If it has changed since, it is left alone. */
  readonly seen: string
  readonly text: string | null
  readonly variation: Variation
}

/** A difference, and not a value, so that it holds whatever changes come before it. */
export interface TotalRepair {
  readonly kind: 'total'
  /** The join's child. */
  readonly node: number
  readonly term: string
  /** What to add, as a saved tally. */
  readonly change: string
  /** The keys of rows that cannot be read. */
  readonly unreadable: readonly string[]
}

export interface DocumentRepair {
  readonly kind: 'document'
  readonly key: string
  /** Whether the row is no record of what readers have, and so no basis for the next message. */
  readonly isDistrusted: boolean
  /** By how much the damage put the count of documents out. */
  readonly uncounted: number
}

export type Repair = RecordRepair | TotalRepair | DocumentRepair

export interface Order {
  /** It means nothing under another definition. */
  readonly fingerprint: string
  readonly repairs: readonly Repair[]
}

export function digestOf(row: Row | undefined): string {
  return row ? hash('sha256', JSON.stringify([row.value, row.meta, row.terms]), 'base64') : ''
}
