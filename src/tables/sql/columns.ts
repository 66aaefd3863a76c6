import type { Connection, Statement } from '../../storage/sqlite/driver.ts'
import type { Definition } from '../catalog/table.ts'
import type { Cell } from '../records/cells.ts'
import type { FieldSpec, FieldType } from '../records/fields.ts'
import type { Column, Result } from './protocol.ts'

type Origin = ReturnType<Statement['columns']>[number]

/** Finds the field behind each column of a result. */
export function columnsOf(
  connection: Connection,
  origins: readonly Origin[],
  rows: Result['rows'],
): Column[] {
  const definitions = connection.prepare('SELECT definition FROM _tables WHERE name = ?')
  const fieldsOf = (table: string | null): readonly FieldSpec[] => {
    const row = definitions.get(table)
    return row ? (JSON.parse(row.definition) as Definition).fields : []
  }
  const tables = new Map(
    [...new Set(origins.map(({ table }) => table))].map((name) => [name, fieldsOf(name)]),
  )
  const taken = new Set<string>()
  return origins.map(({ name, table, column }, at) => {
    const cells = rows.map((row) => row[at] as Cell).filter((cell) => cell !== null)
    const field = tables.get(table)?.find((each) => each.name === column)
    // A UNION names the field of one branch only, and `true` would hide what the others gave.
    const fits = field && (field.type !== 'bit' || cells.every((cell) => cell === 0n || cell === 1n))
    return { name: claim(name, taken), field: fits ? field : { name: '', type: typeOf(cells) } }
  })
}

/** A second `id` becomes `id:1`, as in SQLite's subqueries. */
function claim(wanted: string, taken: Set<string>): string {
  let name = wanted
  for (let count = 1; taken.has(name); count++) name = `${wanted}:${count}`
  taken.add(name)
  return name
}

function typeOf(cells: readonly Cell[]): FieldType {
  if (cells.length === 0) return 'lvarchar'
  if (cells.every((cell) => typeof cell === 'bigint')) return 'bigint'
  if (cells.every((cell) => typeof cell === 'bigint' || typeof cell === 'number')) return 'double'
  return cells.every((cell) => cell instanceof Uint8Array) ? 'lvarbinary' : 'lvarchar'
}
