import { groupBy } from '../../model/group-by.ts'
import type { ForeignKey, Table, TableName } from '../capture/database.ts'
import { askCatalog, columnsOf, fieldTypeOf, keysOf } from './columns.ts'
import type { Link } from './session.ts'
import { idOf } from './sql.ts'

const IS_TABLE = `table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')`

export async function namesOf(link: Link): Promise<TableName[]> {
  const rows = await link.rows<[string, string, string | null]>(
    `SELECT table_schema, table_name, DATABASE() FROM information_schema.tables WHERE ${IS_TABLE}
    AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') ORDER BY 1, 2`,
  )
  return rows.map(([schema, name, current]) => ({ schema, name, isAtHand: schema === current }))
}

export async function describe(link: Link, names: readonly TableName[]): Promise<Table[]> {
  const sizes = await askCatalog<[string | null]>(link, names, {
    select: 'table_rows',
    view: 'tables',
    rest: `AND ${IS_TABLE}`,
  })
  const columns = await columnsOf(link, names)
  const keys = await keysOf(link, names)
  const references = await askCatalog<Reference>(link, names, {
    select:
      'constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name',
    view: 'key_column_usage',
    rest: 'AND referenced_table_name IS NOT NULL ORDER BY constraint_name, ordinal_position',
  })
  return names.flatMap(({ schema, name, isAtHand }) => {
    const id = idOf({ schema, name })
    const [size] = sizes.get(id) ?? []
    const own = columns.get(id) ?? []
    if (!size || own.length === 0) return []
    return {
      schema,
      name,
      isAtHand,
      // The log tells of every table that is made anew.
      identity: '',
      key: (keys.get(id) ?? []).map((part) => part.name),
      columns: own.map((column) => ({ name: column.name, type: fieldTypeOf(column) })),
      foreignKeys: foreignKeysOf(references.get(id) ?? []),
      rowsEstimate: size[0] === null ? undefined : Number(size[0]),
      omitsValues: false,
      origin: { db: schema, table: name },
    }
  })
}

type Reference = [constraint: string, column: string, schema: string, table: string, target: string]

function foreignKeysOf(references: readonly Reference[]): ForeignKey[] {
  return Array.from(groupBy(references, ([constraint]) => constraint).values(), (parts) => ({
    columns: parts.map((part) => part[1]),
    target: { schema: parts[0][2], name: parts[0][3] },
    targetColumns: parts.map((part) => part[4]),
  }))
}
