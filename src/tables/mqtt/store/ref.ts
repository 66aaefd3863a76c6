import type { RecordRef } from '../../../mqtt/store.ts'

/** What a `RecordRef` is. Neither id is ever used twice, so it outlasts a rename, and names nothing after a purge. */
export interface StoredRef {
  /** Both are set as the record is appended. */
  tableId: number
  recordId: number
  /** Null for the record's own. An inserted record may be sent under several. */
  readonly topic: string | null
  /** The field that subscribers get, or null for the payload. */
  output: string | null
}

export const REF_COLUMNS = 'table_id, record_id, topic, output'

export type RefCells = [tableId: number, recordId: number, topic: string | null, output: string | null]

export function refCells(record: RecordRef): RefCells {
  const { tableId, recordId, topic, output } = record as StoredRef
  return [tableId, recordId, topic, output]
}

export function refOf([tableId, recordId, topic, output]: RefCells): StoredRef {
  return { tableId, recordId, topic, output }
}
