import { isFleeting, isLarge, type Message, type Qos, secondsLeft } from '../message.ts'
import type { Flight, MessageEntry, RecordRef, RetainedEntry, Terms } from '../store.ts'
import { type Ack, type Properties, Reason } from '../wire/packets.ts'
import type { Context } from './context.ts'
import type { Outlet } from './outlet.ts'
import { Pace } from './pace.ts'
import { PublishEncoder, type Sending } from './publications.ts'
import { Pump } from './pump.ts'
import { RetainedScan } from './retained-scan.ts'
import type { Receiver, Session } from './session.ts'
import { termsOf } from './terms.ts'

/** The most messages that await one client's acknowledgement, whatever it would take. */
const FLIGHTS_MAX = 1024
/** What a packet weighs in its batch, beside its bytes. */
const PACKET_BYTES = 256

/** Sends a session's messages over one connection, as fast as the client takes them. */
export class Feed implements Receiver {
  readonly #context: Context
  readonly #session: Session
  readonly #outlet: Outlet
  readonly #encoder: PublishEncoder
  readonly #pump: Pump
  readonly #flightsMax: number
  #isOn = false
  /** The ids of flights from an earlier connection that are still to be sent again, in order. */
  #unsent: Set<number> | undefined
  #scan: RetainedScan | undefined
  #pace: Pace | undefined
  #sharesGoFirst = false

  constructor(context: Context, session: Session, outlet: Outlet, asked: Properties | undefined) {
    this.#context = context
    this.#session = session
    this.#outlet = outlet
    const aliasesMax = Math.min(asked?.topicAliasMaximum ?? 0, context.settings.topicAliasesMax)
    this.#encoder = new PublishEncoder(outlet.link.version, outlet.packetBytesMax, aliasesMax)
    this.#pump = new Pump(context.journal, () => this.#step())
    this.#flightsMax = Math.min(asked?.receiveMaximum ?? FLIGHTS_MAX, FLIGHTS_MAX)
  }

  /** Called once CONNACK is durable, as only then is the store sure to hold the records of all flights. */
  start(): void {
    this.#isOn = true
    for (const { packetId, released } of this.#session.flights) {
      if (released) this.#sendRelease(packetId, Reason.success)
      else {
        this.#unsent ??= new Set()
        this.#unsent.add(packetId)
      }
    }
    this.pull()
  }

  stop(): void {
    this.#isOn = false
    this.#pace?.stop()
  }

  pull(): void {
    this.#pump.run()
  }

  pullAfterCommit(): void {
    this.#pump.runAfterCommit()
  }

  hasRoom(qos: Qos): boolean {
    return !this.#unsent && this.#canSend(qos)
  }

  keepsPace({ topic, ratePerSecondMax }: Message): boolean {
    if (ratePerSecondMax === undefined) return true
    this.#pace ??= new Pace(this.#context.clock, () => this.pullAfterCommit())
    return this.#pace.allows(topic, ratePerSecondMax)
  }

  /** Passes over a message that has expired, or is too large for the client. */
  deliver(record: RecordRef, message: Message, terms: Terms): number | undefined {
    const { clock, journal } = this.#context
    const nowMs = clock.nowMs()
    if (secondsLeft(message, nowMs) === 0 && !isFleeting(message)) return undefined
    const { qos, retain, subscriptionIds } = terms
    const packetId = qos === 0 ? 0 : this.#session.freePacketId()
    if (!this.#send({ message, terms, packetId, dup: false, nowMs })) return undefined
    if (message.ratePerSecondMax !== undefined) this.#pace?.count(message.topic)
    if (qos === 0) return undefined
    const sequence = journal.nextNumber()
    this.#session.putFlight({ sequence, record, qos, retain, subscriptionIds, packetId, released: false })
    return packetId
  }

  /** Takes a PUBACK, PUBREC or PUBCOMP. One that answers nothing is passed over. */
  acknowledged({ type, id, reason }: Ack): void {
    const flight = this.#session.flight(id)
    if (type === 'pubrec' && reason < Reason.unspecifiedError) {
      if (flight?.qos === 2) this.#release(flight)
      else this.#sendRelease(id, Reason.packetIdentifierNotFound)
    } else if (flight && type === lastAnswerTo(flight)) this.#land(flight)
    this.pull()
  }

  #canSend(qos: Qos): boolean {
    if (!this.#isOn || this.#outlet.link.isCongested) return false
    if (qos > 0 && this.#session.flightCount - (this.#unsent?.size ?? 0) >= this.#flightsMax) return false
    if (!this.#outlet.isFull) return true
    this.pullAfterCommit()
    return false
  }

  #send(sending: Sending): boolean {
    const { journal, traffic, warn } = this.#context
    const bytes = this.#encoder.encode(sending)
    if (!bytes) {
      const details = { clientId: this.#session.clientId, topic: sending.message.topic }
      warn(details, "an MQTT message is not sent, as it is over the subscriber's maximum packet size")
      return false
    }
    this.#outlet.write(bytes)
    journal.weigh(PACKET_BYTES + bytes.length)
    const { payload } = sending.message
    if (isLarge(payload)) {
      this.#outlet.write(payload)
      journal.weigh(payload.length)
    }
    traffic.sent++
    return true
  }

  #release(flight: Flight): void {
    if (!flight.released) this.#session.putFlight({ ...flight, released: true })
    this.#markSent(flight)
    this.#sendRelease(flight.packetId, Reason.success)
  }

  #sendRelease(id: number, reason: number): void {
    this.#outlet.send({ type: 'pubrel', id, reason })
  }

  #land(flight: Flight): void {
    this.#session.removeFlight(flight.packetId)
    this.#markSent(flight)
  }

  #markSent({ packetId }: Flight): void {
    if (this.#unsent?.delete(packetId) && this.#unsent.size === 0) this.#unsent = undefined
  }

  #step(): boolean {
    if (this.#unsent) return this.#resend(this.#unsent)
    if (!this.#canSend(0)) return false
    // Taking turns keeps a backlog on one side from starving the other.
    this.#sharesGoFirst = !this.#sharesGoFirst
    if (this.#sharesGoFirst && this.#stepShares()) return true
    if (this.#stepQueue() || (!this.#sharesGoFirst && this.#stepShares())) return true
    this.#sharesGoFirst = !this.#sharesGoFirst
    return false
  }

  #resend([packetId = 0]: Set<number>): boolean {
    if (!this.#canSend(1)) return false
    const flight = this.#session.flight(packetId) as Flight
    const message = this.#readable(this.#context.store.read(flight.record))
    const nowMs = this.#context.clock.nowMs()
    if (message && this.#send({ message, terms: flight, packetId, dup: true, nowMs })) this.#markSent(flight)
    // The client may hold the id, and would then take the next message that has it for a repeat.
    else if (flight.qos === 2) this.#release(flight)
    else this.#land(flight)
    return true
  }

  #stepShares(): boolean {
    const { shares } = this.#session
    if (!shares) return false
    for (const share of shares) {
      if (!share.step()) continue
      // It goes to the back.
      shares.delete(share)
      shares.add(share)
      return true
    }
    return false
  }

  #stepQueue(): boolean {
    const { queue } = this.#session
    const entry = queue.peek()
    if (entry) return 'filter' in entry ? this.#stepRetained(entry) : this.#stepMessage(entry)
    if (!queue.isEmpty) this.pullAfterCommit()
    return false
  }

  #stepMessage(entry: MessageEntry): boolean {
    if (!this.#canSend(entry.qos)) return false
    const { queue } = this.#session
    const message = this.#readable(queue.messageOf(entry))
    if (message && !this.keepsPace(message)) return false
    queue.shift()
    if (message) this.deliver(entry.record, message, entry)
    return true
  }

  #stepRetained(entry: RetainedEntry): boolean {
    const { queue } = this.#session
    const { store } = this.#context
    this.#scan ??= new RetainedScan(store, entry)
    const subscription = this.#session.subscription(entry.filter)
    const retained = subscription && this.#scan.peek()
    if (!retained) {
      this.#scan = undefined
      queue.shift()
      return true
    }
    const message = this.#scan.isOwed(retained) ? this.#readable(store.read(retained.record)) : undefined
    if (message) {
      const terms = { ...termsOf(subscription, message), retain: true }
      if (!this.#canSend(terms.qos) || !this.keepsPace(message)) return false
      this.deliver(retained.record, message, terms)
      if (this.#session.isSaved) queue.advance({ ...entry, afterTopic: retained.topic })
    }
    this.#scan.shift()
    return true
  }

  /** Rights may have changed since it was queued. */
  #readable(message: Message | undefined): Message | undefined {
    return message && this.#session.rights.mayReceive(message.topic) ? message : undefined
  }
}

/** A PUBREC is the last only if it reports an error. */
function lastAnswerTo({ qos, released }: Flight): Ack['type'] {
  if (qos === 1) return 'puback'
  return released ? 'pubcomp' : 'pubrec'
}
