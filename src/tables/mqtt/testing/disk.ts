import type { Clock } from '../../../model/clock.ts'
import { doubleQuote } from '../../../model/double-quote.ts'
import type { Disk } from '../../../mqtt/testing/disk.ts'
import type { Route } from '../../catalog/catalog.ts'
import type { Automation } from '../../catalog/topics.ts'
import type { Engine } from '../../engine.ts'
import { TablesRig } from '../../testing/rig.ts'
import { TableStore } from '../store/table-store.ts'

export const AUTOMATION: Automation = { tablesMax: 1000, retention: { period: 30, unit: 'day' } }

/** Removes every record, by the way that retention takes. */
export function purge({ file, registry }: Engine): Promise<void> {
  return file.write(() => {
    file.database.run("INSERT INTO _unlocked VALUES ('retention')")
    for (const { name } of registry.catalog.tables) file.database.exec(`DELETE FROM ${doubleQuote(name)}`)
    file.database.run('DELETE FROM _unlocked')
  })
}

/** The tables' file, for the broker's contract. */
export class TablesDisk implements Disk {
  readonly #rig = new TablesRig()
  #engine: Engine | undefined

  async open(clock: Clock): Promise<TableStore> {
    await this.close()
    this.#engine = await this.#rig.open({ clock })
    return new TableStore(this.#engine, AUTOMATION)
  }

  async payloads(topic: string): Promise<Buffer[]> {
    const { catalog, file } = this.#engine as Engine
    const table = catalog.route(topic)?.table
    if (!table) return []
    const sql = `SELECT CAST(source_payload AS BLOB) FROM ${doubleQuote(table.name)} ORDER BY id`
    return file.database.all<[Uint8Array | null]>(sql).map(([bytes]) => Buffer.from(bytes ?? []))
  }

  async insert(topic: string, payload: Buffer): Promise<void> {
    const { catalog, intake } = this.#engine as Engine
    await intake.insert((catalog.route(topic) as Route).table.name, [[['source_payload', payload]]])
  }

  purge(): Promise<void> {
    return purge(this.#engine as Engine)
  }

  async close(): Promise<void> {
    await this.#engine?.close()
  }
}
