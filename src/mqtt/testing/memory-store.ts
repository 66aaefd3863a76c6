import { type Clock, systemClock } from '../../model/clock.ts'
import { unreachable } from '../../model/problem.ts'
import type { Message, Publication } from '../message.ts'
import type {
  Admission,
  Change,
  Entry,
  Flight,
  MqttStore,
  Outgoing,
  RecordRef,
  Retained,
  Saved,
  SessionRow,
  Subscription,
  Will,
} from '../store.ts'
import type { Disk } from './disk.ts'

interface SessionRows {
  row: SessionRow
  readonly subscriptions: Map<string, Subscription>
  readonly flights: Map<number, Flight>
  readonly receipts: Set<number>
}

/** The store's port in memory. It is strict: a change that names a session which is not there throws. */
export class MemoryStore implements MqttStore, Disk {
  readonly #records = new Map<RecordRef, Message>()
  readonly #retained = new Map<string, Retained & { readonly message: Message }>()
  readonly #queues = new Map<number, Map<number, Entry>>()
  readonly #sessions = new Map<number, SessionRows>()
  readonly #wills = new Map<number, Will>()
  readonly #outbox = new Map<number, Outgoing>()
  readonly #watchers = new Set<() => void>()
  #clock = systemClock
  #reserved = 0
  #lastOutgoing = 0

  async open(clock: Clock): Promise<MqttStore> {
    this.#clock = clock
    return this
  }

  async payloads(topic: string): Promise<Buffer[]> {
    return [...this.#records.values()].filter((one) => one.topic === topic).map(({ payload }) => payload)
  }

  async insert(topic: string, payload: Buffer): Promise<void> {
    const record = {}
    const id = ++this.#lastOutgoing
    this.#records.set(record, this.#stamped({ topic, payload, qos: 1, retain: false, properties: {} }))
    this.#outbox.set(id, { id, record })
    for (const wake of this.#watchers) wake()
  }

  async purge(): Promise<void> {
    this.#records.clear()
  }

  async close(): Promise<void> {}

  /** Rows other than records and retained messages. */
  get rowCount(): number {
    const entries = [...this.#queues.values()].reduce((sum, queue) => sum + queue.size, 0)
    return entries + this.#sessions.size + this.#wills.size + this.#outbox.size
  }

  load(): Saved {
    const sessions = [...this.#sessions.values()].map(({ row, subscriptions, flights, receipts }) => ({
      ...row,
      subscriptions: [...subscriptions.values()],
      flights: [...flights.values()].sort(bySequence),
      receipts: [...receipts],
    }))
    const kept = sessions.flatMap(({ id, subscriptions }) => [
      id,
      ...subscriptions.map((one) => one.sharedQueue),
    ])
    for (const queue of this.#queues.keys()) if (!kept.includes(queue)) this.#queues.delete(queue)
    return { reserved: this.#reserved, sessions, wills: [...this.#wills.values()] }
  }

  admit(publication: Publication): Admission {
    return { record: {}, message: this.#stamped(publication) }
  }

  async commit(changes: readonly Change[]): Promise<void> {
    for (const change of changes) this.#apply(change)
  }

  read(record: RecordRef): Message | undefined {
    return (
      this.#records.get(record) ?? [...this.#retained.values()].find((one) => one.record === record)?.message
    )
  }

  entries(queue: number, afterSequence: number, countMax: number): Entry[] {
    const all = [...(this.#queues.get(queue)?.values() ?? [])]
    return all
      .filter(({ sequence }) => sequence > afterSequence)
      .sort(bySequence)
      .slice(0, countMax)
  }

  retained(prefix: string, afterTopic: string, countMax: number): Retained[] {
    return [...this.#retained.values()]
      .filter(({ topic }) => topic.startsWith(prefix) && byBytes(topic, afterTopic) > 0)
      .sort((one, other) => byBytes(one.topic, other.topic))
      .slice(0, countMax)
  }

  outbox(countMax: number): Outgoing[] {
    return [...this.#outbox.values()].slice(0, countMax)
  }

  watchOutbox(wake: () => void): () => void {
    this.#watchers.add(wake)
    return () => this.#watchers.delete(wake)
  }

  #stamped(publication: Publication): Message {
    return { ...publication, receivedAtMs: this.#clock.nowMs() }
  }

  #rowsOf(session: number): SessionRows {
    const rows = this.#sessions.get(session)
    if (!rows) throw new Error(`There is no session ${session}.`)
    return rows
  }

  #apply(change: Change): unknown {
    switch (change.type) {
      case 'record':
        return this.#records.set(change.admitted.record, change.admitted.message)
      case 'removeOutgoing':
        return this.#outbox.delete(change.id)
      case 'reserve':
        this.#reserved = change.upTo
        return undefined
      case 'putRetained':
        return this.#retained.set(change.message.topic, { ...change, topic: change.message.topic })
      case 'removeRetained':
        return this.#retained.delete(change.topic)
      case 'putEntry': {
        const queue = this.#queues.get(change.queue) ?? new Map()
        return this.#queues.set(change.queue, queue.set(change.entry.sequence, change.entry))
      }
      case 'removeEntry':
        return this.#queues.get(change.queue)?.delete(change.sequence)
      case 'removeQueue':
        return this.#queues.delete(change.queue)
      case 'putSession': {
        const empty = { subscriptions: new Map(), flights: new Map(), receipts: new Set<number>() }
        const { id } = change.session
        return this.#sessions.set(id, { ...empty, ...this.#sessions.get(id), row: change.session })
      }
      case 'removeSession':
        return this.#sessions.delete(change.session)
      case 'putSubscription':
        return this.#rowsOf(change.session).subscriptions.set(change.subscription.filter, change.subscription)
      case 'removeSubscription':
        return this.#rowsOf(change.session).subscriptions.delete(change.filter)
      case 'putFlight':
        return this.#rowsOf(change.session).flights.set(change.flight.packetId, change.flight)
      case 'removeFlight':
        return this.#rowsOf(change.session).flights.delete(change.packetId)
      case 'putReceipt':
        return this.#rowsOf(change.session).receipts.add(change.packetId)
      case 'removeReceipt':
        return this.#rowsOf(change.session).receipts.delete(change.packetId)
      case 'putWill':
        return this.#wills.set(change.will.id, change.will)
      case 'removeWill':
        return this.#wills.delete(change.id)
      case 'connected':
      case 'disconnected':
        return undefined
      default:
        return unreachable(change)
    }
  }
}

function bySequence(one: { sequence: number }, other: { sequence: number }): number {
  return one.sequence - other.sequence
}

function byBytes(one: string, other: string): number {
  return Buffer.compare(Buffer.from(one), Buffer.from(other))
}
