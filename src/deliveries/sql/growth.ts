// Which columns a table of ours needs for a parcel.

import type { FieldType } from '../../model/stream.ts'
import { type Parcel, Refused, type Row, type Target } from '../destination.ts'
import { isInt64, isNumeral, isString } from './fit.ts'
import { addColumnSql, createTableSql, type Grammar, type NewColumn, nameFlaw } from './grammar.ts'
import type { Layout, Layouts } from './layouts.ts'
import { noColumns } from './steps.ts'
import { type Column, findNamed, type Place } from './table.ts'

export function typeOf(field: string, json: string, target: Target, grammar: Grammar): FieldType {
  const declared = target.types.get(field)
  if (declared) return declared
  if (isString(json)) return field === target.variation ? 'timestamp' : 'string'
  if (isNumeral(json)) return grammar.retypeSql && isInt64(json) ? 'integer' : 'decimal'
  return json === 'true' || json === 'false' ? 'boolean' : 'json'
}

export function unfitName(field: string, flaw: string): Refused {
  return new Refused(
    'Schema',
    `The field ${JSON.stringify(field)} can have no column, as its name ${flaw}. ` +
      'Give it another name with the setting `columns`.',
  )
}

/** Gathers new columns, each with a type that holds all the values it was shown. */
class NewColumns {
  readonly #columns = new Map<string, NewColumn>()
  readonly #target: Target
  readonly #grammar: Grammar

  constructor(target: Target, grammar: Grammar) {
    this.#target = target
    this.#grammar = grammar
  }

  /**
   * A field with an unfit name is passed over here, and refused when its row is written.
   * @param isCompared The field is a key or a variation, whose numbers would not compare as text.
   */
  add(name: string, type: FieldType, isCompared = false): void {
    const earlier = this.#columns.get(name.toLowerCase())
    if (earlier?.type === type || nameFlaw(this.#grammar, name)) return
    const settled = earlier && this.#target.types.has(earlier.name)
    const common = earlier && commonType(earlier.type, type)
    if (settled || (common === 'string' && isCompared)) return
    this.#columns.set(name.toLowerCase(), { name: earlier?.name ?? name, type: common ?? type })
  }

  show({ shape, values }: Row, at: number): void {
    const field = shape.columns[at] as string
    const json = values[at] as string
    const target = this.#target
    const isCompared = target.method === 'upsert' && (at < shape.keyLength || field === target.variation)
    if (json !== 'null') this.add(field, typeOf(field, json, target, this.#grammar), isCompared)
  }

  list(): NewColumn[] {
    return [...this.#columns.values()]
  }
}

function commonType(a: FieldType, b: FieldType): FieldType {
  if (a === 'json' || b === 'json') return 'json'
  return [a, b].every((type) => type === 'integer' || type === 'decimal') ? 'decimal' : 'string'
}

export function creationSql(place: Place, parcel: Parcel, target: Target, grammar: Grammar): string {
  const found = new NewColumns(target, grammar)
  for (const [name, type] of target.types) found.add(name, type)
  for (const row of [...parcel.rows, ...parcel.excluded]) {
    const makesRow = isWhole(row, target) || (row.action === 'delete' && target.onDelete === 'flag')
    for (const at of row.values.keys()) if (makesRow || isEssential(row, at, target)) found.show(row, at)
  }
  const columns = found.list()
  const { shape } = parcel.rows[0] as Row
  const keyFields = target.method === 'upsert' ? shape.columns.slice(0, shape.keyLength) : []
  const key = keyFields.map((field): NewColumn => {
    const column = findNamed(columns, field)
    if (!column) throw unfitName(field, nameFlaw(grammar, field) ?? 'is unfit')
    return column.type === 'json' ? { name: column.name, type: 'string' } : column
  })
  const isSupplied = ({ name }: NewColumn): number => Number(target.supplied.includes(name))
  const others = columns.filter(({ name }) => !findNamed(key, name))
  if (columns.length === 0) throw noColumns()
  requireRoom(columns.length, grammar)
  if (new Set(key.map(({ name }) => name)).size < key.length) {
    throw unfitName(keyFields.at(-1) as string, 'differs from another of the key only in letter case')
  }
  return createTableSql(
    grammar,
    place,
    key,
    others.sort((a, b) => isSupplied(a) - isSupplied(b)),
  )
}

/** The statements that give a table of ours new columns, and widen those that it inferred to be integers. */
export function alterationsSql(layouts: Layouts, parcel: Parcel, grammar: Grammar): string[] {
  const { table, target } = layouts
  const found = new NewColumns(target, grammar)
  const widened = new Set<Column>()
  for (const rows of [parcel.rows, parcel.excluded]) {
    for (const row of rows) {
      const layout = layouts.of(row.shape)
      if (target.method === 'upsert' && !layout.keyed) continue
      const whole = isWhole(row, target)
      for (const at of layout.homeless) if (whole || isEssential(row, at, target)) found.show(row, at)
      for (const [column, at] of inferredIntegers(layout, target)) {
        const json = row.values[at] as string
        if (isNumeral(json) && !isInt64(json) && (whole || isEssential(row, at, target))) widened.add(column)
      }
    }
  }
  const added = found.list().filter(({ name }) => !layouts.named(name))
  requireRoom(table.columns.length + added.length, grammar)
  const groups = grammar.addsTogether && added.length > 0 ? [added] : added.map((column) => [column])
  const decimal = grammar.typeSql('decimal')
  return [
    ...groups.map((columns) => addColumnSql(grammar, table, ...columns)),
    ...[...widened].flatMap(({ name }) => grammar.retypeSql?.(table.sql, grammar.quote(name), decimal) ?? []),
  ]
}

/** Were only some columns added, the record would be refused all the same, and would have used up the table. */
export function requireRoom(columns: number, { columnsMax }: Grammar): void {
  if (columns <= columnsMax) return
  const fix = 'Choose fewer fields with the setting `columns`.'
  throw new Refused(
    'Schema',
    `The table would need ${columns} columns, and the most is ${columnsMax}. ${fix}`,
  )
}

const integersByLayout = new WeakMap<Layout, [Column, number][]>()

/** Also those that the catalog has since come to know as decimals. */
function inferredIntegers(layout: Layout, { types }: Target): [Column, number][] {
  let integers = integersByLayout.get(layout)
  if (!integers) {
    integers = [...layout.sources]
      .filter(
        ([{ type }, { at }]) =>
          /^bigint(?:\(20\))?$/.test(type) &&
          (types.get(layout.shape.columns[at] as string) ?? 'decimal') === 'decimal',
      )
      .map(([column, { at }]) => [column, at])
    integersByLayout.set(layout, integers)
  }
  return integers
}

/** Whether every value of the row must find a column. */
export function isWhole({ action }: Row, { method }: Target): boolean {
  return action === 'put' || method === 'insert'
}

/** Whether a delete needs this value. */
function isEssential({ shape }: Row, at: number, target: Target): boolean {
  const field = shape.columns[at]
  const flags = field === target.deleted && target.onDelete === 'flag'
  return at < shape.keyLength || field === target.variation || flags
}
