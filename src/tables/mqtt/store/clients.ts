import type { Client } from '../../../mqtt/store.ts'
import type { Database } from '../../../storage/sqlite/database.ts'

const PROTOCOLS = { 3: '3.1', 4: '3.1.1', 5: '5.0' }

/** Keeps `mqtt_client` showing who is connected. */
export class ClientRows {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  connected({ clientId, user, address, protocolVersion }: Client, atMs: number): void {
    const cells = [clientId, user ?? null, address, PROTOCOLS[protocolVersion], timeText(atMs)]
    // An upsert would use up an id each time.
    const update = `UPDATE mqtt_client SET username = ?2, address = ?3, protocol = ?4, connected = 1, connect_ts = ?5,
      disconnect_ts = NULL WHERE client_id = ?1`
    if (this.#database.statement(update).run(...cells).changes > 0) return
    const insert = `INSERT INTO mqtt_client (client_id, username, address, protocol, connected, connect_ts, create_ts)
      VALUES (?1, ?2, ?3, ?4, 1, ?5, ?5)`
    this.#database.run(insert, ...cells)
  }

  disconnected(clientId: string, atMs: number): void {
    const sql = 'UPDATE mqtt_client SET connected = 0, disconnect_ts = ? WHERE client_id = ?'
    this.#database.run(sql, timeText(atMs), clientId)
  }

  disconnectAll(atMs: number): void {
    this.#database.run(
      'UPDATE mqtt_client SET connected = 0, disconnect_ts = ? WHERE connected',
      timeText(atMs),
    )
  }
}

function timeText(ms: number): string {
  return new Date(ms).toISOString()
}
