import { groupBy } from '../../model/group-by.ts'
import { normalizeInstant } from '../../model/instant.ts'
import { Refused, type Shape, type Target } from '../destination.ts'
import { cutTime, fitValue, isString, misfit, textOf } from './fit.ts'
import { type Column, findNamed, hasUniqueKey, type Table } from './table.ts'

/** Where a column's value stands in a row, and how it is fitted. */
export interface Source {
  readonly at: number
  readonly fit: (json: string) => string
}

/** How the rows of one shape go into one table. */
export interface Layout {
  readonly shape: Shape
  readonly sources: ReadonlyMap<Column, Source>
  /** In the table's order. */
  readonly key: readonly Column[]
  /** The table has a unique key on exactly the shape's. */
  readonly keyed: boolean
  /** The places of the fields that have no column to take them. */
  readonly homeless: readonly number[]
  /** Set if two fields go to one column. */
  readonly clash: Refused | undefined
}

/** Matches fields to the columns of one table, once for each shape. */
export class Layouts {
  readonly table: Table
  readonly target: Target
  readonly variation: Column | undefined
  readonly flag: Column | undefined
  readonly #layouts = new WeakMap<Shape, Layout>()
  readonly #byFoldedName: ReadonlyMap<string, readonly Column[]>

  constructor(table: Table, target: Target) {
    this.table = table
    this.target = target
    this.#byFoldedName = groupBy(table.columns, ({ name }) => name.toLowerCase())
    this.variation = this.columnFor(target.variation)
    this.flag = this.columnFor(target.deleted)
  }

  /** As `findNamed` finds it, at a cost that does not grow with the table. */
  named(field: string): Column | undefined {
    return findNamed(this.#byFoldedName.get(field.toLowerCase()) ?? [], field)
  }

  columnFor(field: string): Column | undefined {
    const column = this.named(field)
    return column?.generated ? undefined : column
  }

  of(shape: Shape): Layout {
    let layout = this.#layouts.get(shape)
    if (!layout) {
      layout = this.#lay(shape)
      this.#layouts.set(shape, layout)
    }
    return layout
  }

  #lay(shape: Shape): Layout {
    const { table, target } = this
    const keyLength = target.method === 'upsert' ? shape.keyLength : 0
    const sources = new Map<Column, Source>()
    const homeless: number[] = []
    let clash: Refused | undefined
    for (const [at, field] of shape.columns.entries()) {
      const column = this.columnFor(field)
      if (!column) {
        homeless.push(at)
        continue
      }
      const rival = sources.get(column)
      if (rival) clash = twoFields(shape.columns[rival.at] as string, field, column)
      const outranks = field === target.variation || field === target.deleted
      if (!rival || (outranks && rival.at >= keyLength)) {
        sources.set(column, { at, fit: this.#fitter(field, column, at < keyLength) })
      }
    }
    const key = table.columns.filter((column) => (sources.get(column)?.at ?? keyLength) < keyLength)
    const keyed = key.length === keyLength && hasUniqueKey(table, shape.columns.slice(0, keyLength))
    return { shape, sources, key, keyed, homeless, clash }
  }

  #fitter(field: string, column: Column, inKey: boolean): Source['fit'] {
    const { table, target } = this
    if (inKey && table.own && !target.types.has(field)) return (json) => fitInferredKey(json, column)
    if (field === target.variation) return (json) => fitVariation(json, column, target)
    if (field === target.deleted && column.kind === 'timestamp') return (json) => fitTimeFlag(json, column)
    return (json) => fitValue(json, column)
  }
}

function twoFields(first: string, second: string, column: Column): Refused {
  return new Refused(
    'Schema',
    `The fields "${first}" and "${second}" both go to the column "${column.name}". ` +
      'Give each a column of its own with the setting `columns`.',
  )
}

/** The keys `1` and `"1"` differ, and would meet in one row. */
function fitInferredKey(json: string, column: Column): string {
  if (
    isString(json) ? column.kind === 'integer' || column.kind === 'decimal' : isNumberInText(json, column)
  ) {
    throw misfit('Data type', column, json, 'is not of the same type as the other keys')
  }
  return fitValue(json, column)
}

function isNumberInText(json: string, column: Column): boolean {
  return column.kind === 'text' && /^-?\d/.test(json)
}

function fitVariation(json: string, column: Column, { method }: Target): string {
  if (method === 'insert') return fitValue(json, column)
  if (isNumberInText(json, column)) {
    throw misfit('Data type', column, json, 'is a variation, and as text 10 would be older than 9')
  }
  // `inspect` has warned of this. Left to the server, rounding could make an older row the newer.
  const { kind, scale = 6 } = column
  const instant = kind === 'timestamp' && scale < 6 && isString(json) && normalizeInstant(textOf(json))
  return fitValue(instant ? `"${cutTime(instant, scale)}"` : json, column)
}

/** A flag such as `deleted_at` is set by a time. */
function fitTimeFlag(json: string, column: Column): string {
  if (json === 'true') return `"${cutTime(new Date().toISOString(), 0)}"`
  return json === 'false' ? 'null' : fitValue(json, column)
}
