import type { Rights } from '../access/access.ts'
import type { Message, Qos } from '../message.ts'
import type { Change, Flight, RecordRef, SavedSession, Subscription, Terms } from '../store.ts'
import type { Context } from './context.ts'
import { Queue } from './queue.ts'

const PACKET_ID_MAX = 65_535

/** The sending side of a session's connection. After either question got a no, it pulls by itself once it can. */
export interface Receiver {
  hasRoom(qos: Qos): boolean
  keepsPace(message: Message): boolean
  /** Gives the packet id if an acknowledgement is now awaited. */
  deliver(record: RecordRef, message: Message, terms: Terms): number | undefined
  pullAfterCommit(): void
}

/** A shared subscription's group, as its members see it. */
export interface Share {
  /** Hands its oldest message to a member. Gives false if it cannot. */
  step(): boolean
  takeBack(flight: Flight): void
  /** The member's client has come or gone. */
  notePresence(session: Session): void
}

/** What the broker knows of a client. The store follows each change, if the session may outlast its connection. */
export class Session {
  readonly id: number
  readonly clientId: string
  readonly user: string | undefined
  readonly rights: Rights
  readonly isSaved: boolean
  readonly queue: Queue
  expirySeconds = 0
  leftAtMs: number | undefined
  shares: Set<Share> | undefined
  readonly #context: Context
  #receiver: Receiver | undefined
  // Most sessions are idle, so these are made when first needed.
  #subscriptions: Map<string, Subscription> | undefined
  #flights: Map<number, Flight> | undefined
  #flightShares: Map<number, Share> | undefined
  #receipts: Set<number> | undefined
  #lastPacketId = 0

  constructor(context: Context, from: SavedSession | Pick<Session, 'clientId' | 'user' | 'isSaved'>) {
    const saved = 'id' in from ? from : undefined
    this.#context = context
    this.id = saved?.id ?? context.journal.nextNumber()
    this.clientId = from.clientId
    this.user = from.user
    this.rights = context.access.rightsOf(from.user, from.clientId)
    this.isSaved = 'id' in from || from.isSaved
    this.queue = new Queue(context, this.id, saved !== undefined)
    if (saved) this.#restore(saved)
  }

  /** Undefined while its client is away. */
  get receiver(): Receiver | undefined {
    return this.#receiver
  }

  set receiver(receiver: Receiver | undefined) {
    this.#receiver = receiver
    for (const share of this.shares ?? []) share.notePresence(this)
  }

  get subscriptions(): Subscription[] {
    return [...(this.#subscriptions?.values() ?? [])]
  }

  get subscriptionCount(): number {
    return this.#subscriptions?.size ?? 0
  }

  /** In the order sent. */
  get flights(): Flight[] {
    return [...(this.#flights?.values() ?? [])]
  }

  get flightCount(): number {
    return this.#flights?.size ?? 0
  }

  save(): void {
    const { id, clientId, user, expirySeconds, leftAtMs } = this
    this.#record({ type: 'putSession', session: { id, clientId, user, expirySeconds, leftAtMs } })
  }

  /** A group's messages at QoS 1 go to another member. Those at QoS 2 must not, as this one may have them. */
  remove(): void {
    for (const flight of this.flights) {
      if (flight.qos === 1) this.#flightShares?.get(flight.packetId)?.takeBack(flight)
    }
    this.queue.remove()
    this.#record({ type: 'removeSession', session: this.id })
  }

  /** Sends the message if nothing is in its way, and queues it otherwise. QoS 0 is not kept for an absent client. */
  offer(record: RecordRef, message: Message, terms: Terms): void {
    const { receiver, queue } = this
    if (receiver && queue.isEmpty && receiver.hasRoom(terms.qos) && receiver.keepsPace(message)) {
      receiver.deliver(record, message, terms)
    } else if (receiver || terms.qos > 0) {
      const { qos, retain, subscriptionIds } = terms
      queue.push(
        { sequence: this.#context.journal.nextNumber(), record, qos, retain, subscriptionIds },
        message,
      )
      receiver?.pullAfterCommit()
    }
  }

  offerRetained(filter: string): void {
    this.queue.pushRetained(filter)
    this.receiver?.pullAfterCommit()
  }

  subscription(filter: string): Subscription | undefined {
    return this.#subscriptions?.get(filter)
  }

  putSubscription(subscription: Subscription): void {
    this.#subscriptions ??= new Map()
    this.#subscriptions.set(subscription.filter, subscription)
    this.#record({ type: 'putSubscription', session: this.id, subscription })
  }

  removeSubscription(filter: string): void {
    this.#subscriptions?.delete(filter)
    this.queue.withdrawRetained(filter)
    this.#record({ type: 'removeSubscription', session: this.id, filter })
  }

  /** There always is one, as far fewer messages are in flight than there are ids. */
  freePacketId(): number {
    do this.#lastPacketId = (this.#lastPacketId % PACKET_ID_MAX) + 1
    while (this.#flights?.has(this.#lastPacketId))
    return this.#lastPacketId
  }

  flight(packetId: number): Flight | undefined {
    return this.#flights?.get(packetId)
  }

  putFlight(flight: Flight): void {
    this.#flights ??= new Map()
    this.#flights.set(flight.packetId, flight)
    this.#record({ type: 'putFlight', session: this.id, flight })
  }

  noteShare(packetId: number, share: Share): void {
    this.#flightShares ??= new Map()
    this.#flightShares.set(packetId, share)
  }

  removeFlight(packetId: number): void {
    this.#flights?.delete(packetId)
    this.#flightShares?.delete(packetId)
    this.#record({ type: 'removeFlight', session: this.id, packetId })
  }

  hasReceipt(packetId: number): boolean {
    return this.#receipts?.has(packetId) ?? false
  }

  putReceipt(packetId: number): void {
    this.#receipts ??= new Set()
    this.#receipts.add(packetId)
    this.#record({ type: 'putReceipt', session: this.id, packetId })
  }

  /** Gives false if there was none. */
  removeReceipt(packetId: number): boolean {
    if (!this.#receipts?.delete(packetId)) return false
    this.#record({ type: 'removeReceipt', session: this.id, packetId })
    return true
  }

  #record(change: Change): void {
    if (this.isSaved) this.#context.journal.add(change)
  }

  #restore({ expirySeconds, leftAtMs, subscriptions, flights, receipts }: SavedSession): void {
    this.expirySeconds = expirySeconds
    this.leftAtMs = leftAtMs
    if (subscriptions.length > 0) this.#subscriptions = new Map(subscriptions.map((one) => [one.filter, one]))
    if (flights.length > 0) this.#flights = new Map(flights.map((flight) => [flight.packetId, flight]))
    if (receipts.length > 0) this.#receipts = new Set(receipts)
    this.#lastPacketId = flights.at(-1)?.packetId ?? 0
  }
}
