import type { Table } from '../catalog/table.ts'
import type { Row } from './cells.ts'
import type { Field } from './fields.ts'
import { addFault } from './log.ts'

const requiredByTable = new WeakMap<Table, readonly Field[]>()

/** The user's fields that are not nullable, and have no value. */
export function missingFields(table: Table, row: Row): readonly Field[] {
  let required = requiredByTable.get(table)
  if (!required) {
    required = table.fields.filter(({ owner, nullable }) => owner === 'user' && nullable === false)
    requiredByTable.set(table, required)
  }
  return required.length === 0 ? required : required.filter(({ name }) => (row.get(name) ?? null) === null)
}

export function noteMissing(table: Table, row: Row): void {
  for (const field of missingFields(table, row)) addFault(row, { errorMessage: lacks(field) })
}

export function lacks({ name }: Field): string {
  return `the field "${name}" is not nullable, and has no value.`
}
