// Builds what a delivery hands to its destination, from records with an `id` and a `version`.

import { randomUUID } from 'node:crypto'
import { fieldOf, type JsonObject, stringifyJson } from '../../model/json.ts'
import type { FieldType } from '../../model/stream.ts'
import type { Action, Parcel, Row, Target } from '../destination.ts'

export interface TargetDraft extends Partial<Omit<Target, 'types'>> {
  /** Besides the integers `id` and `version` and the boolean `_deleted`, or in their place. */
  readonly types?: Readonly<Record<string, FieldType>>
}

/** An upsert into a new table, keyed by `id`, with the variation `version` and the supplied flag `_deleted`. */
export function targetOf({ types, ...draft }: TargetDraft = {}): Target {
  return {
    table: `t${randomUUID().slice(0, 8)}`,
    method: 'upsert',
    key: ['id'],
    variation: 'version',
    deleted: '_deleted',
    supplied: ['_deleted'],
    onDelete: 'flag',
    mode: 'replace',
    ...draft,
    types: new Map(Object.entries({ id: 'integer', version: 'integer', ...types, _deleted: 'boolean' })),
  }
}

/** A variation that the record lacks is null, and a flag follows the action. */
export function rowOf(target: Target, action: Action, record: JsonObject, key = target.key): Row {
  const columns = [...new Set([...key, ...Object.keys(record), target.variation, target.deleted])]
  const absent = (column: string) => (column === target.deleted ? action !== 'put' : null)
  const values = columns.map((column) => stringifyJson(fieldOf(record, column) ?? absent(column)))
  return { action, shape: { columns, keyLength: key.length }, values, id: randomUUID() }
}

/** Unless `rest` says otherwise, the known columns are those of these rows. */
export function parcelOf(rows: readonly Row[], rest: Partial<Parcel> = {}): Parcel {
  const known = [...new Set([...rows, ...(rest.excluded ?? [])].flatMap(({ shape }) => shape.columns))]
  return { rows, excluded: [], known, ...rest }
}

/** The row builders of one target. */
export function rowsFor(target: Target, key = target.key) {
  return {
    put: (record: JsonObject) => rowOf(target, 'put', record, key),
    del: (record: JsonObject) => rowOf(target, 'delete', record, key),
    retire: (record: JsonObject) => rowOf(target, 'retire', record, key),
  }
}

/** A record as a `Site` shows it after a `put`. */
export function live(record: JsonObject): JsonObject {
  return { ...record, _deleted: false }
}

/** A record as a `Site` shows it after a `delete`. */
export function flagged(record: JsonObject): JsonObject {
  return { ...record, _deleted: true }
}
