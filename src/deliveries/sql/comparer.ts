import { encode } from '../../model/code.ts'
import { groupBy } from '../../model/group-by.ts'
import { parseJson } from '../../model/json.ts'
import type { Discrepancy } from '../audit.ts'
import { type Row, unlessRefused } from '../destination.ts'
import type { Plan } from './dialect.ts'
import { isNumeral, isString, textOf } from './fit.ts'
import type { Layouts } from './layouts.ts'
import { butForMisfits } from './misfits.ts'
import { printedJson, type Reading, type Selected, type Selection } from './reading.ts'
import { Steps } from './steps.ts'
import type { Column } from './table.ts'

/** A value that looks other than it should. */
interface Suspect {
  readonly row: Row
  readonly discrepancy: Discrepancy
  /** Only if the server has the last word on it. */
  readonly appeal?: { readonly column: Column; readonly fitted: string } | undefined
}

export interface Compared {
  readonly selected: Selected
  readonly discrepancies: Discrepancy[]
}

/** Compares rows with what one table holds under their keys. */
export class Comparer {
  readonly #reading: Reading
  readonly #layouts: Layouts
  readonly #steps: Steps
  /** The fields whose columns a put empties if it lacks them. */
  readonly #emptied: Map<Column, string>

  constructor(reading: Reading, layouts: Layouts, known: readonly string[]) {
    this.#reading = reading
    this.#layouts = layouts
    this.#steps = new Steps(layouts, known)
    this.#emptied = new Map()
    for (const field of known) {
      const column = layouts.columnFor(field)
      if (column && !column.hasDefault) this.#emptied.set(column, field)
    }
  }

  /** Of the rows that exist. Their values begin with those that `first` selects. */
  async compare(rows: readonly Row[], first: Selection): Promise<Map<Row, Compared>> {
    const layouts = this.#layouts
    const keyed = rows.filter(({ shape }) => layouts.of(shape).keyed)
    const shapes = [...new Set(keyed.map(({ shape }) => shape))]
    const filled = shapes.flatMap((shape) => [...layouts.of(shape).sources.keys()])
    const columns = [...first.columns, ...new Set([...filled, ...this.#emptied.keys()])]
    const places = new Map(columns.map((column, at) => [column, at]))
    const found = await butForMisfits(keyed, (some) => this.#select(some, { ...first, columns }))
    const suspects = found.flatMap(([row, { values }]) =>
      this.#suspects(row, (column) => values[places.get(column) as number] as string),
    )
    const compared = new Map<Row, Compared>(
      found.map(([row, selected]) => [row, { selected, discrepancies: [] }]),
    )
    for (const [column, alike] of groupBy(suspects, ({ appeal }) => appeal?.column)) {
      const cleared = new Set(column ? await butForMisfits(alike, (some) => this.#held(some, column)) : [])
      for (const suspect of alike)
        if (!cleared.has(suspect)) compared.get(suspect.row)?.discrepancies.push(suspect.discrepancy)
    }
    return compared
  }

  async #select(rows: readonly Row[], selection: Selection): Promise<[Row, Selected][]> {
    const found: [Row, Selected][] = []
    let offset = 0
    for (const step of this.#steps.inOrder(rows, 'key')) {
      for (const [at, selected] of await this.#reading.select(this.#layouts.table, step, selection))
        found.push([rows[offset + at] as Row, selected])
      offset += step.rows.length
    }
    return found
  }

  #suspects(row: Row, storedIn: (column: Column) => string): Suspect[] {
    const { target } = this.#layouts
    const { shape, values, action } = row
    const { sources, key, homeless } = this.#layouts.of(shape)
    const suspects: Suspect[] = []
    const suspect = (field: string, expected: string, actual: string, appeal?: Suspect['appeal']): void => {
      if (action !== 'put' && field !== target.variation && field !== target.deleted) return
      const discrepancy = { column: field, expected: parseJson(expected), actual: parseJson(actual) }
      suspects.push({ row, discrepancy, appeal })
    }
    for (const [column, source] of sources) {
      if (key.includes(column)) continue
      const [value, stored] = [values[source.at] as string, storedIn(column)]
      const fitted = unlessRefused(() => source.fit(value))
      if (fitted !== undefined && areSame(fitted, stored, column)) continue
      const mayAppeal = fitted && fitted !== 'null' && stored !== 'null' && this.#reading.respells(column)
      suspect(shape.columns[source.at] as string, value, stored, mayAppeal ? { column, fitted } : undefined)
    }
    for (const [column, field] of this.#emptied)
      if (!sources.has(column) && storedIn(column) !== 'null') suspect(field, 'null', storedIn(column))
    for (const at of homeless) {
      const [field, value] = [shape.columns[at] as string, values[at] as string]
      const isNeedless = action === 'put' && target.supplied.includes(field)
      if (value !== 'null' && !isNeedless) suspect(field, value, 'null')
    }
    return suspects
  }

  async #held(suspects: readonly Suspect[], column: Column): Promise<Suspect[]> {
    const held: Suspect[] = []
    let offset = 0
    for (const step of this.#steps.inOrder(
      suspects.map(({ row }) => row),
      'key',
    )) {
      const plan: Plan = { ...step.plan, columns: [...step.plan.columns, column] }
      const rows = step.rows.map((key, at) => [...key, suspects[offset + at]?.appeal?.fitted as string])
      for (const at of await this.#reading.holding(this.#layouts.table, { plan, rows }))
        held.push(suspects[offset + at] as Suspect)
      offset += rows.length
    }
    return held
  }
}

function areSame(fitted: string, stored: string, column: Column): boolean {
  if (fitted === stored) return true
  if (fitted === 'null' || stored === 'null') return false
  if (column.kind === 'json') return encode(parseJson(fitted)) === encode(parseJson(stored))
  const [one, other] = [respelt(fitted, column), respelt(stored, column)]
  if (!isNumeral(one) || !isNumeral(other)) return one === other
  if (column.kind === 'single') return Math.fround(Number(one)) === Math.fround(Number(other))
  return column.kind === 'double' ? Number(one) === Number(other) : one === other
}

function respelt(json: string, column: Column): string {
  if (json === 'true' || json === 'false') return json
  return printedJson(isString(json) ? textOf(json) : json, column)
}
