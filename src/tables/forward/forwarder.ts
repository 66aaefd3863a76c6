import type { Limits } from '../../model/limits.ts'
import { MillraceError } from '../../model/problem.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import type { Effects, TaskSurroundings, TaskWorker } from '../../runtime/stage.ts'
import { KeyMaker } from '../../streams/keys.ts'
import type { Table } from '../catalog/table.ts'
import type { Engine } from '../engine.ts'
import { Outlet } from './outlet.ts'
import { Position } from './position.ts'

const RECORDS_MAX = 1000

export interface ForwarderParts {
  /** The table's, in the project file. */
  readonly name: string
  readonly engine: Engine
  readonly stream: StreamDefinition
  readonly limits: Limits
  readonly surroundings: TaskSurroundings
}

interface Cursor {
  readonly position: Position
  afterId: number
}

/** Follows a table by its ids, which rise in the order of the commits. */
export class Forwarder implements TaskWorker {
  readonly #parts: ForwarderParts
  readonly #outlet: Outlet
  readonly #unwatch: () => void
  #cursor: Cursor | undefined

  constructor(parts: ForwarderParts) {
    const { engine, stream, limits, surroundings } = parts
    this.#parts = parts
    this.#outlet = new Outlet(stream, limits, new KeyMaker(surroundings.clock))
    this.#unwatch = engine.file.watch(() => surroundings.wake())
  }

  async step(effects: Effects): Promise<number> {
    const { engine } = this.#parts
    this.#cursor ??= await this.#begin()
    const cursor = this.#cursor
    const table = this.#table()
    const records = engine.reader.page(table, { afterId: cursor.afterId, recordsMax: RECORDS_MAX })
    const last = records.at(-1)
    if (!last) return Number.POSITIVE_INFINITY
    this.#outlet.send(table, records, effects)
    // A power cut must not take back a record that is on the stream, as another would get its id.
    await engine.file.flush()
    effects.writes.push(await cursor.position.set(last.id))
    cursor.afterId = last.id
    return 0
  }

  async close(): Promise<void> {
    this.#unwatch()
  }

  async #begin(): Promise<Cursor> {
    const { engine, surroundings } = this.#parts
    const position = new Position(surroundings.store, engine.file, this.#table())
    return { position, afterId: await position.get() }
  }

  #table(): Table {
    const { engine, name } = this.#parts
    const table = engine.catalog.declared(name)
    if (table) return table
    const cause = `a command with another project file has changed the table "${name}".`
    throw new MillraceError('conflict', { code: 'table-changed', cause, fix: 'Restart `millrace run`.' })
  }
}
