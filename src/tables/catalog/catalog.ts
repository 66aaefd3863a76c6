import { groupBy } from '../../model/group-by.ts'
import { MillraceError } from '../../model/problem.ts'
import { closest } from '../../model/suggest.ts'
import { hasWildcard } from '../../mqtt/topic.ts'
import { type Field, PAYLOAD } from '../records/fields.ts'
import { Pattern } from './pattern.ts'
import { foldName, type Table } from './table.ts'

/** How a topic's subscribers are served. */
export interface Serving {
  /** The field that they get. Without it, the table's `output`, or else the payload. */
  readonly output?: string | undefined
  /** The most messages a second to each of them. */
  readonly ratePerSecond?: number | undefined
}

/** Ties a topic, or a filter, to a table. The broker's own bindings give way to all others. */
export interface Binding extends Serving {
  readonly topic: string
  readonly tableId: number
  readonly isAutomatic?: boolean | undefined
}

/** Where a topic's messages go. */
export interface Route {
  readonly table: Table
  readonly captured: readonly (readonly [field: string, level: string])[]
  /** The field that subscribers get. */
  readonly output: Field
  readonly binding: Binding | undefined
}

interface Claim {
  readonly pattern: Pattern
  readonly table: Table
  readonly binding?: Binding
}

/** Bounds the memory of remembered routes, in characters of their topics, with an allowance for each. */
const ROUTES_SIZE_MAX = 2 ** 22
const ROUTE_SIZE = 100

/** The tables and their topics, as they are at one moment. */
export class Catalog {
  readonly tables: readonly Table[]
  readonly bindings: ReadonlyMap<string, Binding>
  /** How many of the tables the broker has made by itself. */
  readonly automaticCount: number
  readonly #byId: ReadonlyMap<number, Table>
  readonly #byName: ReadonlyMap<string, Table>
  // These two are made when first needed, as most catalogs of a long transaction are asked only for a table.
  #bindingsByTable: ReadonlyMap<number, readonly Binding[]> | undefined
  #claims: readonly Claim[] | undefined
  readonly #routes = new Map<string, Route>()
  #routesSize = 0

  /** `tables` begins with those of the project file, in its order. */
  constructor(tables: readonly Table[], bindings: readonly Binding[]) {
    this.tables = tables
    this.bindings = new Map(bindings.map((binding) => [binding.topic, binding]))
    this.automaticCount = tables.filter(({ definition }) => definition.isAutomatic).length
    this.#byId = new Map(tables.map((table) => [table.id, table]))
    this.#byName = new Map(tables.map((table) => [foldName(table.name), table]))
  }

  byId(id: number): Table | undefined {
    return this.#byId.get(id)
  }

  /** For work that began on a table a while ago. Throws a `not-found`. */
  still(id: number): Table {
    const table = this.byId(id)
    if (table) return table
    throw new MillraceError('not-found', { code: 'unknown-table', cause: 'the table has been deleted.' })
  }

  /** In any letter case. */
  find(name: string): Table | undefined {
    return this.#byName.get(foldName(name))
  }

  /** Also after a rename. */
  declared(name: string): Table | undefined {
    return this.tables.find(({ declaration }) => declaration?.name === name)
  }

  /** The table that a step names, which in the project file may be an earlier name. */
  target(name: string): Table | undefined {
    return this.find(name) ?? this.declared(name)
  }

  /** Throws a `not-found`. */
  get(name: string): Table {
    const table = this.find(name)
    if (table) return table
    const names = this.tables.map((each) => each.name)
    const near = this.declared(name)?.name ?? closest(name, names)
    throw new MillraceError('not-found', {
      code: 'unknown-table',
      cause: `there is no table ${JSON.stringify(name)}.`,
      fix: near === undefined ? 'List the tables with `millrace tables`.' : `Did you mean "${near}"?`,
    })
  }

  /** Its topics and patterns: those of the project file, and then those that are bound to it. */
  topicsOf(table: Table): string[] {
    this.#bindingsByTable ??= groupBy([...this.bindings.values()], ({ tableId }) => tableId)
    const bound = (this.#bindingsByTable.get(table.id) ?? []).map(({ topic }) => topic)
    return [...new Set([...(table.declaration?.topics ?? []), ...bound])]
  }

  /** Undefined for a topic that no table takes yet. */
  route(topic: string): Route | undefined {
    const known = this.#routes.get(topic)
    if (known) return known
    const route = this.#findRoute(topic)
    if (!route) return undefined
    this.#routesSize += topic.length + ROUTE_SIZE
    if (this.#routesSize > ROUTES_SIZE_MAX) {
      this.#routes.clear()
      this.#routesSize = 0
    }
    this.#routes.set(topic, route)
    return route
  }

  #findRoute(topic: string): Route | undefined {
    const own = this.bindings.get(topic)
    const chosen = own?.isAutomatic ? undefined : own
    this.#claims ??= this.#listClaims()
    for (const { pattern, table, binding } of this.#claims) {
      const captured = chosen && chosen.tableId !== table.id ? undefined : pattern.match(topic)
      if (captured) return routeTo(table, chosen ?? binding, captured)
    }
    return own && routeTo(this.#tableOf(own), own)
  }

  /** In order of precedence. */
  #listClaims(): Claim[] {
    return [
      ...this.tables.flatMap((table) =>
        (table.declaration?.topics ?? []).map((topic) => ({ pattern: new Pattern(topic), table })),
      ),
      ...[...this.bindings.values()]
        .filter(({ topic }) => hasWildcard(topic))
        .map((binding) => ({ pattern: new Pattern(binding.topic), table: this.#tableOf(binding), binding })),
    ]
  }

  #tableOf({ tableId }: Binding): Table {
    return this.#byId.get(tableId) as Table
  }
}

export function routeTo(table: Table, binding?: Binding, captured: Route['captured'] = []): Route {
  const output = table.field(binding?.output ?? table.declaration?.output ?? PAYLOAD) as Field
  return { table, captured, output, binding }
}
