import type { Subject } from '../../capture/database.ts'
import { idOf, type Named } from '../sql.ts'
import type { Charsets } from './charsets.ts'
import { type Query, statementOf } from './query.ts'
import { type Effect, effectsOf } from './statements.ts'

/** Finds the captured tables by the names in the log. */
export class Subjects {
  readonly all: readonly Subject[]
  readonly #charsets: Charsets
  readonly #fold: (name: string) => string
  readonly #byId: ReadonlyMap<string, Subject>

  constructor(all: readonly Subject[], charsets: Charsets, ignoresCase: boolean) {
    this.all = all
    this.#charsets = charsets
    this.#fold = ignoresCase ? (name) => name.toLowerCase() : (name) => name
    this.#byId = new Map(all.map((table) => [this.#fold(idOf(table)), table]))
  }

  find(table: Named): Subject | undefined {
    return this.#byId.get(this.#fold(idOf(table)))
  }

  async touchedBy(query: Query): Promise<(Effect & { table: Subject })[]> {
    return effectsOf(await statementOf(query, this.#charsets)).flatMap((effect) => {
      const { schema, name } = effect
      const tables =
        name === undefined
          ? this.all.filter((table) => this.#fold(table.schema) === this.#fold(schema))
          : [this.find({ schema, name })]
      return tables.flatMap((table) => (table ? { ...effect, table } : []))
    })
  }
}
