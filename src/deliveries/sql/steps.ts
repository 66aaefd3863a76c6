import { Refused, type Row, type Shape } from '../destination.ts'
import type { Plan, Step } from './dialect.ts'
import type { Layout, Layouts, Source } from './layouts.ts'
import type { Column } from './table.ts'

/**
 * - `whole`: the record, in place of what is stored.
 * - `tombstone`: a delete's record, for a key that has no row.
 * - `flag`, `removal`: a delete's key and variation, with or without its flag.
 * - `key`: the key alone, to look it up.
 */
type Use = 'whole' | 'tombstone' | 'flag' | 'removal' | 'key'

interface Route {
  readonly plan: Plan
  readonly sources: readonly Source[]
}

/** Beyond this they are forgotten, which costs only more statements. */
const PLANS_MAX = 1000

const EMPTY: Source = { at: 0, fit: () => 'null' }

/** Turns rows into as few statements as will do, for one table and one list of known fields. */
export class Steps {
  readonly #layouts: Layouts
  readonly #knownFields: readonly string[]
  readonly #known: ReadonlySet<Column | undefined>
  readonly #plans = new Map<string, Plan>()
  readonly #routes: Record<Use, WeakMap<Shape, Route>> = {
    whole: new WeakMap(),
    tombstone: new WeakMap(),
    flag: new WeakMap(),
    removal: new WeakMap(),
    key: new WeakMap(),
  }
  #rehearsed = new Map<Row, string[]>()

  constructor(layouts: Layouts, known: readonly string[]) {
    this.#layouts = layouts
    this.#knownFields = [...known]
    this.#known = new Set(known.map((field) => layouts.columnFor(field)))
  }

  suits(layouts: Layouts, known: readonly string[]): boolean {
    const fields = this.#knownFields
    return (
      layouts === this.#layouts &&
      known.length === fields.length &&
      known.every((field, at) => field === fields[at])
    )
  }

  /** Fits these rows ahead of their use as whole records. */
  rehearse(rows: readonly Row[]): void {
    this.#rehearsed = new Map()
    try {
      for (const row of rows) this.#rehearsed.set(row, fitted(row, this.#route(row.shape, 'whole')))
    } catch {
      // The write meets the same.
    }
  }

  /** Keeps the order of the rows. */
  inOrder(rows: readonly Row[], use: Use): Step[] {
    const steps: Step[] = []
    let last: Step | undefined
    for (const row of rows) {
      const route = this.#route(row.shape, use)
      const { plan } = route
      if (last?.plan !== plan) {
        last = { plan, rows: [] }
        steps.push(last)
      }
      last.rows.push((use === 'whole' && this.#rehearsed.get(row)) || fitted(row, route))
    }
    return steps
  }

  /** Writers that all lock rows in the order of their keys do not deadlock. */
  byKey(rows: readonly Row[], use: Use): Step[] {
    const steps = new Map<Plan, Step>()
    for (const step of this.inOrder(rows, use)) {
      const earlier = steps.get(step.plan)
      if (earlier) for (const row of step.rows) earlier.rows.push(row)
      else steps.set(step.plan, step)
    }
    for (const step of steps.values()) step.rows.sort((a, b) => compareKeys(a, b, step.plan.key.length))
    return [...steps.values()]
  }

  #route(shape: Shape, use: Use): Route {
    let route = this.#routes[use].get(shape)
    if (!route) {
      const layout = this.#layouts.of(shape)
      if (layout.clash && (use === 'whole' || use === 'tombstone')) throw layout.clash
      const plan = this.#shared(this.#plan(layout, use))
      if (plan.columns.length === 0) throw noColumns()
      route = { plan, sources: plan.columns.map((column) => layout.sources.get(column) ?? EMPTY) }
      this.#routes[use].set(shape, route)
    }
    return route
  }

  #plan({ key, sources }: Layout, use: Use): Plan {
    const { table, target, variation, flag } = this.#layouts
    const others = table.columns.filter((column) => !key.includes(column))
    const marked = others.filter((column) => column === variation || (column === flag && use !== 'removal'))
    const filled = others.filter((column) => sources.has(column) || this.#known.has(column))
    // Writing NULL for a known column lets rows of many shapes share a statement.
    const written = filled.filter((column) => sources.has(column) || !column.hasDefault)
    const deleting = { key, variation, winsTies: true, updated: marked }
    if (use === 'key') return { ...deleting, verb: 'update', columns: key, updated: [] }
    if (use === 'flag') return { ...deleting, verb: 'update', columns: [...key, ...marked] }
    if (use === 'removal') return { ...deleting, verb: 'remove', columns: [...key, ...marked] }
    const columns = [...key, ...written]
    if (use === 'tombstone') return { ...deleting, verb: 'upsert', columns }
    const verb = target.method === 'insert' ? 'append' : 'upsert'
    return { verb, columns, key, variation, winsTies: false, updated: filled }
  }

  /** One object for equal plans. */
  #shared(plan: Plan): Plan {
    const names = [plan.key, plan.columns, plan.updated].map((columns) => columns.map(({ name }) => name))
    const signature = JSON.stringify([plan.verb, plan.winsTies, names])
    const shared = this.#plans.get(signature) ?? plan
    if (this.#plans.size >= PLANS_MAX) this.#plans.clear()
    this.#plans.set(signature, shared)
    return shared
  }
}

function fitted({ values }: Row, { sources }: Route): string[] {
  return sources.map((source) => source.fit(values[source.at] as string))
}

export function noColumns(): Refused {
  return new Refused('Schema', 'The record has no value for any column. Declare its fields in the catalog.')
}

/** Shorter first, so that whole numbers keep their order, which an index takes fastest. */
function compareKeys(a: readonly string[], b: readonly string[], keyLength: number): number {
  for (let at = 0; at < keyLength; at++) {
    const left = a[at] as string
    const right = b[at] as string
    if (left !== right) return left.length - right.length || (left < right ? -1 : 1)
  }
  return 0
}
