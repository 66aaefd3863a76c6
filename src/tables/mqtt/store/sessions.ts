import { groupBy } from '../../../model/group-by.ts'
import type { Qos } from '../../../mqtt/message.ts'
import type { Flight, SavedSession, SessionRow, Subscription, Will } from '../../../mqtt/store.ts'
import type { Database } from '../../../storage/sqlite/database.ts'
import { COPY_COLUMNS, type CopyCells, copyCells, publicationOf } from './copy.ts'
import { ENTRY_COLUMNS, type EntryCells, entryCells, entryOf } from './queues.ts'

/** Sessions and wills begin alike: an id, whose they are, a number of seconds, and a time. */
type OwnedCells = [id: number, clientId: string, user: string | null, seconds: number, ms: number | null]
type SubscriptionCells = [number, string, Qos, number, number, number | null, number | null]
type FlightCells = [session: number, packetId: number, released: number, ...EntryCells]

const FLIGHT_COLUMNS = `session, packet_id, released, ${ENTRY_COLUMNS}`
const WILL_COLUMNS = `id, client_id, username, delay_seconds, due_ms, ${COPY_COLUMNS}`

/** Sessions with what belongs to them, and wills. */
export class SessionRows {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  put({ id, clientId, user, expirySeconds, leftAtMs }: SessionRow): void {
    const sql = 'INSERT OR REPLACE INTO _sessions VALUES (?, ?, ?, ?, ?)'
    this.#database.run(sql, id, clientId, user ?? null, expirySeconds, leftAtMs ?? null)
  }

  remove(session: number): void {
    this.#database.run('DELETE FROM _sessions WHERE id = ?', session)
    this.#database.run('DELETE FROM _subscriptions WHERE session = ?', session)
    this.#database.run('DELETE FROM _flights WHERE session = ?', session)
    this.#database.run('DELETE FROM _receipts WHERE session = ?', session)
  }

  putSubscription(session: number, subscription: Subscription): void {
    const {
      filter,
      qos,
      noLocal,
      retainAsPublished,
      subscriptionId = null,
      sharedQueue = null,
    } = subscription
    const cells = [filter, qos, Number(noLocal), Number(retainAsPublished), subscriptionId, sharedQueue]
    this.#database.run(
      'INSERT OR REPLACE INTO _subscriptions VALUES (?, ?, ?, ?, ?, ?, ?)',
      session,
      ...cells,
    )
  }

  removeSubscription(session: number, filter: string): void {
    this.#database.run('DELETE FROM _subscriptions WHERE session = ? AND filter = ?', session, filter)
  }

  putFlight(session: number, flight: Flight): void {
    const sql = 'INSERT OR REPLACE INTO _flights VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)'
    this.#database.run(sql, session, flight.packetId, Number(flight.released), ...entryCells(flight))
  }

  removeFlight(session: number, packetId: number): void {
    this.#database.run('DELETE FROM _flights WHERE session = ? AND packet_id = ?', session, packetId)
  }

  putReceipt(session: number, packetId: number): void {
    this.#database.run('INSERT OR IGNORE INTO _receipts VALUES (?, ?)', session, packetId)
  }

  removeReceipt(session: number, packetId: number): void {
    this.#database.run('DELETE FROM _receipts WHERE session = ? AND packet_id = ?', session, packetId)
  }

  putWill({ id, clientId, user, delaySeconds, dueAtMs, publication }: Will): void {
    const sql = 'INSERT OR REPLACE INTO _wills VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)'
    this.#database.run(
      sql,
      id,
      clientId,
      user ?? null,
      delaySeconds,
      dueAtMs ?? null,
      ...copyCells(publication),
    )
  }

  removeWill(id: number): void {
    this.#database.run('DELETE FROM _wills WHERE id = ?', id)
  }

  all(): SavedSession[] {
    const subscriptions = this.#bySession<SubscriptionCells>('SELECT * FROM _subscriptions')
    const flights = this.#bySession<FlightCells>(
      `SELECT ${FLIGHT_COLUMNS} FROM _flights ORDER BY session, sequence`,
    )
    const receipts = this.#bySession<[number, number]>('SELECT session, packet_id FROM _receipts')
    return this.#database
      .all<OwnedCells>('SELECT * FROM _sessions')
      .map(([id, clientId, user, expirySeconds, leftAtMs]) => ({
        id,
        clientId,
        user: user ?? undefined,
        expirySeconds,
        leftAtMs: leftAtMs ?? undefined,
        subscriptions: (subscriptions.get(id) ?? []).map(subscriptionOf),
        flights: (flights.get(id) ?? []).map(flightOf),
        receipts: (receipts.get(id) ?? []).map(([, packetId]) => packetId),
      }))
  }

  wills(): Will[] {
    return this.#database
      .all<[...OwnedCells, ...CopyCells]>(`SELECT ${WILL_COLUMNS} FROM _wills ORDER BY id`)
      .map(([id, clientId, user, delaySeconds, dueAtMs, ...copy]) => ({
        id,
        clientId,
        user: user ?? undefined,
        publication: publicationOf(copy),
        delaySeconds,
        dueAtMs: dueAtMs ?? undefined,
      }))
  }

  #bySession<Cells extends [number, ...unknown[]]>(sql: string): ReadonlyMap<number, Cells[]> {
    return groupBy(this.#database.all<Cells>(sql), ([session]) => session)
  }
}

function subscriptionOf([
  ,
  filter,
  qos,
  noLocal,
  asPublished,
  id,
  sharedQueue,
]: SubscriptionCells): Subscription {
  return {
    filter,
    qos,
    noLocal: noLocal === 1,
    retainAsPublished: asPublished === 1,
    subscriptionId: id ?? undefined,
    sharedQueue: sharedQueue ?? undefined,
  }
}

function flightOf([, packetId, released, ...entry]: FlightCells): Flight {
  return { ...entryOf(entry), packetId, released: released === 1 }
}
