import { messageOf, unreachable } from '../../../model/problem.ts'
import type { Message, Publication } from '../../../mqtt/message.ts'
import type {
  Admission,
  Change,
  Entry,
  MqttStore,
  Origin,
  Outgoing,
  RecordRef,
  Retained,
  Saved,
} from '../../../mqtt/store.ts'
import { LIMIT } from '../../../storage/sqlite/database.ts'
import type { Automation } from '../../catalog/topics.ts'
import type { Engine } from '../../engine.ts'
import { PAYLOAD } from '../../records/fields.ts'
import { type Arrival, Arrivals } from './arrivals.ts'
import { ClientRows } from './clients.ts'
import { Messages } from './messages.ts'
import { QueueRows } from './queues.ts'
import { type RefCells, refOf, type StoredRef } from './ref.ts'
import { RetainedRows } from './retained.ts'
import { SessionRows } from './sessions.ts'
import { SLICE_ROWS, Sweeper } from './sweeper.ts'

const OUTBOX = `SELECT id, table_id, record_id, topic, nullif(output, '${PAYLOAD}') FROM _outbox ORDER BY id ${LIMIT}`

/** The broker's store, in the file of the tables: a message's record and all that follows from it share a transaction. */
export class TableStore implements MqttStore {
  readonly sweeper: Sweeper
  readonly #engine: Engine
  readonly #arrivals: Arrivals
  readonly #messages: Messages
  readonly #queues: QueueRows
  readonly #retained: RetainedRows
  readonly #sessions: SessionRows
  readonly #clients: ClientRows

  constructor(engine: Engine, automation: Automation) {
    const { database } = engine.file
    this.#engine = engine
    this.#arrivals = new Arrivals(engine, automation)
    this.#queues = new QueueRows(database)
    this.#retained = new RetainedRows(database)
    this.#sessions = new SessionRows(database)
    this.#clients = new ClientRows(database)
    this.#messages = new Messages(engine, this.#retained)
    this.sweeper = new Sweeper(engine, this.#queues, this.#retained)
  }

  async load(): Promise<Saved> {
    const { file, options } = this.#engine
    await file.write(() => this.#clients.disconnectAll(options.clock.nowMs()))
    await this.sweeper.clear(this.#queues.orphans())
    return file.read(() => ({
      reserved: file.database.value('SELECT reserved FROM _broker') as number,
      sessions: this.#sessions.all(),
      wills: this.#sessions.wills(),
    }))
  }

  admit(publication: Publication, origin: Origin): Admission | Promise<Admission> {
    return this.#arrivals.admit(publication, origin)
  }

  async commit(changes: readonly Change[]): Promise<void> {
    const unfinished = await this.#engine.file.write(() => this.#applyAll(changes))
    if (unfinished.length === 0) return
    this.sweeper.clear(unfinished).catch((error) => {
      const text = 'The queue of an ended session could not be cleared. The next start will clear it.'
      this.#engine.options.logger.warn({ reason: messageOf(error) }, text)
    })
  }

  read(record: RecordRef): Message | undefined {
    return this.#messages.read(record as StoredRef)
  }

  entries(queue: number, afterSequence: number, countMax: number): Entry[] {
    return this.#queues.page(queue, afterSequence, countMax)
  }

  retained(prefix: string, afterTopic: string, countMax: number): Retained[] {
    return this.#retained.page(prefix, afterTopic, countMax)
  }

  outbox(countMax: number): Outgoing[] {
    return this.#engine.file.database
      .all<[number, ...RefCells]>(OUTBOX, countMax)
      .map(([id, ...ref]) => ({ id, record: refOf(ref) }))
  }

  watchOutbox(wake: () => void): () => void {
    return this.#engine.file.watch(wake)
  }

  /**
   * Records go first and together, which is quicker. No other change bears on them, and many need their ids.
   * Gives the removed queues that are too long to clear in this transaction.
   */
  #applyAll(changes: readonly Change[]): number[] {
    const arrivals: Arrival[] = []
    for (const change of changes) if (change.type === 'record') arrivals.push(change.admitted as Arrival)
    this.#arrivals.append(arrivals)
    const unfinished: number[] = []
    let room = SLICE_ROWS
    for (const change of changes) {
      if (change.type === 'removeQueue') {
        room -= this.#queues.shorten(change.queue, room)
        if (room === 0) unfinished.push(change.queue)
      } else if (change.type !== 'record') this.#apply(change)
    }
    return unfinished
  }

  #apply(change: Exclude<Change, { type: 'record' | 'removeQueue' }>): unknown {
    switch (change.type) {
      case 'putEntry':
        return this.#queues.put(change.queue, change.entry)
      case 'removeEntry':
        return this.#queues.remove(change.queue, change.sequence)
      case 'putFlight':
        return this.#sessions.putFlight(change.session, change.flight)
      case 'removeFlight':
        return this.#sessions.removeFlight(change.session, change.packetId)
      case 'putReceipt':
        return this.#sessions.putReceipt(change.session, change.packetId)
      case 'removeReceipt':
        return this.#sessions.removeReceipt(change.session, change.packetId)
      case 'putRetained':
        return this.#retained.put(change.sequence, change.record, change.message)
      case 'removeRetained':
        return this.#retained.remove(change.topic)
      case 'removeOutgoing':
        return this.#engine.file.database.run('DELETE FROM _outbox WHERE id = ?', change.id)
      case 'reserve':
        return this.#engine.file.database.run('UPDATE _broker SET reserved = ?', change.upTo)
      case 'putSession':
        return this.#sessions.put(change.session)
      case 'removeSession':
        return this.#sessions.remove(change.session)
      case 'putSubscription':
        return this.#sessions.putSubscription(change.session, change.subscription)
      case 'removeSubscription':
        return this.#sessions.removeSubscription(change.session, change.filter)
      case 'putWill':
        return this.#sessions.putWill(change.will)
      case 'removeWill':
        return this.#sessions.removeWill(change.id)
      case 'connected':
        return this.#clients.connected(change.client, change.atMs)
      case 'disconnected':
        return this.#clients.disconnected(change.clientId, change.atMs)
      default:
        return unreachable(change)
    }
  }
}
