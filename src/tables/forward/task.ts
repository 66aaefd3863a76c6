import type { Givens } from '../../runtime/feature.ts'
import type { Task } from '../../runtime/stage.ts'
import { tablesOf } from '../tables.ts'
import { Position } from './position.ts'

/** Writes the records of a table of the project file to a stream. */
export function forwardingTask(name: string, to: string, { stream, limits }: Givens): Task {
  return {
    name,
    kind: 'table',
    belongsHere: (surroundings) => tablesOf(surroundings).areHere(),
    async open(surroundings) {
      const { Forwarder } = await import('./forwarder.ts')
      const engine = await tablesOf(surroundings).engine()
      return new Forwarder({ name, engine, stream: stream(to), limits, surroundings })
    },
    async report(surroundings) {
      const tables = tablesOf(surroundings)
      if (!(await tables.areHere())) return {}
      const { catalog, file, reader } = await tables.engine()
      const table = catalog.declared(name)
      if (!table) return {}
      const forwarded = await new Position(surroundings.store, file, table).get()
      const { lastId, records } = reader.tally(table)
      return { lag: Math.max(0, Math.min(records, lastId - forwarded)), counts: { received: lastId } }
    },
  }
}
