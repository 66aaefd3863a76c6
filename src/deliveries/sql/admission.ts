import { Refused, type Row } from '../destination.ts'
import { addColumnSql, type Grammar, nameFlaw } from './grammar.ts'
import { isWhole, requireRoom, typeOf, unfitName } from './growth.ts'
import type { Layouts } from './layouts.ts'
import { addFlagSql } from './remarks.ts'

/** Refuses a row that the table lacks a column for. */
export function admit(row: Row, layouts: Layouts, grammar: Grammar): void {
  const { target, flag } = layouts
  if (row.action === 'delete' && !flag && target.onDelete === 'flag') throw lacksFlag(layouts, grammar)
  if (!isWhole(row, target)) return
  const { shape, values } = row
  let lacking: number[] | undefined
  for (const at of layouts.of(shape).homeless) {
    if (values[at] === 'null' || target.supplied.includes(shape.columns[at] as string)) continue
    lacking ??= []
    lacking.push(at)
  }
  if (!lacking) return
  requireRoom(layouts.table.columns.length + lacking.length, grammar)
  throw lacksColumns(row, lacking, layouts, grammar)
}

export function lacksFlag(layouts: Layouts, grammar: Grammar): Refused {
  return new Refused(
    'Schema',
    `The table ${layouts.table.sql} has no column "${layouts.target.deleted}" to flag a deleted record in. ` +
      `Run this, and replay: ${addFlagSql(layouts, grammar)};`,
  )
}

function lacksColumns(row: Row, places: number[], layouts: Layouts, grammar: Grammar): Refused {
  const { table, target } = layouts
  const columns = places.map((at) => {
    const name = row.shape.columns[at] as string
    const type = typeOf(name, row.values[at] as string, target, grammar)
    // Nothing widens a column of the user's, and one whole number says little of the next.
    return { name, type: type === 'integer' && !target.types.has(name) ? 'decimal' : type }
  })
  for (const { name } of columns) {
    const flaw = layouts.named(name) ? 'is that of a generated column' : nameFlaw(grammar, name)
    if (flaw) return unfitName(name, flaw)
  }
  const names = columns.map(({ name }) => `"${name}"`).join(', ')
  const sql = columns.map((column) => `${addColumnSql(grammar, table, column)};`).join(' ')
  return new Refused(
    'Schema',
    `The table ${table.sql} has no column for ${names}. ` +
      `Choose the fields with the setting \`columns\`, or run this and replay: ${sql}`,
  )
}
