import type { Row } from '../records/cells.ts'
import type { FieldType } from '../records/fields.ts'

/** Pairs a field with a place in the record. */
export interface Mapping {
  readonly field: string
  /** A field, and perhaps a JSON path into it, such as `source_payload.rpm`. */
  readonly path: string
  /** With it, a field that is missing is added. */
  readonly type?: FieldType | undefined
  readonly length?: number | undefined
}

/** A code package, or a file of the project. */
export type Code = { readonly package: string } | { readonly file: string }

/** Plain JSON, as it is stored. */
export type Step = { readonly name?: string | undefined } & (
  | { readonly method: 'javascript'; readonly code: Code }
  | { readonly method: 'jsonToTableFields' | 'tableFieldsToJson'; readonly map: readonly Mapping[] }
  | {
      readonly method: 'jsonToDifferentTableFields'
      readonly table: string
      /** A field that the table lacks is added even if its mapping has no type, as a variant. */
      readonly addsFields?: boolean | undefined
      readonly map: readonly Mapping[]
    }
)

/** Storing a record sets these, so steps never see them. */
export const LATE_FIELDS = [
  'id',
  'changeid',
  'mqtt_topic_id',
  'mqtt_client_id',
  'mqtt_forward_topic_id',
  'source_id',
]

/** A record that is not stored yet, and so has no `id`. */
export interface Draft {
  readonly tableId: number
  readonly row: Row
  readonly topic?: string | undefined
  /** The id by which its publisher connected. */
  readonly client?: string | undefined
  /** What its steps have made for other tables, after those tables' own steps. Storing sets their `source_id`. */
  offspring?: Draft[]
  /** Whoever stores it calls this in the same transaction, after storing its offspring. */
  onStored?: (id: number, offspringIds?: readonly (number | undefined)[]) => void
}
