import type { Message, Qos } from '../message.ts'
import type { Flight, MessageEntry, RecordRef, Subscription } from '../store.ts'
import type { Context } from './context.ts'
import { Pump } from './pump.ts'
import { Queue } from './queue.ts'
import type { Session, Share } from './session.ts'
import { lowerQos, NO_IDS, termsOf } from './terms.ts'

interface Member {
  readonly session: Session
  readonly subscription: Subscription
}

/** A shared subscription. Its members take turns, and what none of them has room for waits in its own queue. */
export class Group implements Share {
  readonly queue: Queue
  readonly #context: Context
  readonly #pump: Pump
  /** In both, the one whose turn is next comes first. */
  readonly #members = new Map<Session, Member>()
  /** Those who are connected, so that the absent add nothing to the cost of a message. */
  readonly #present = new Map<Session, Member>()

  constructor(context: Context, savedQueue: number | undefined) {
    this.#context = context
    this.queue = new Queue(context, savedQueue ?? context.journal.nextNumber(), savedQueue !== undefined)
    this.#pump = new Pump(context.journal, () => this.step())
  }

  get hasMembers(): boolean {
    return this.#members.size > 0
  }

  join(session: Session, subscription: Subscription): void {
    this.#members.set(session, { session, subscription })
    this.notePresence(session)
    session.shares ??= new Set()
    session.shares.add(this)
    session.receiver?.pullAfterCommit()
  }

  leave(session: Session): void {
    this.#members.delete(session)
    this.#present.delete(session)
    session.shares?.delete(this)
    if (!this.hasMembers) this.queue.remove()
  }

  notePresence(session: Session): void {
    if (session.receiver) this.#present.set(session, this.#members.get(session) as Member)
    else this.#present.delete(session)
  }

  offer(record: RecordRef, message: Message): void {
    if (this.queue.isEmpty && this.#handOut(record, message)) return
    if (message.qos > 0 || this.#present.size > 0) this.#enqueue(record, message.qos, message)
  }

  takeBack({ record, qos }: Flight): void {
    if (this.hasMembers) this.#enqueue(record, qos)
  }

  step(): boolean {
    const { queue } = this
    if (queue.isEmpty || !this.#find((member) => hasRoom(member, 0))) return false
    const entry = queue.peek() as MessageEntry | undefined
    if (!entry && !queue.isEmpty) this.#pump.runAfterCommit()
    if (!entry || !this.#find((member) => hasRoom(member, entry.qos))) return false
    const message = queue.messageOf(entry)
    if (message && !this.#handOut(entry.record, message)) return false
    queue.shift()
    return true
  }

  #enqueue(record: RecordRef, qos: Qos, message?: Message): void {
    const sequence = this.#context.journal.nextNumber()
    this.queue.push({ sequence, record, qos, retain: false, subscriptionIds: NO_IDS }, message)
    this.#pump.runAfterCommit()
  }

  /** Gives false if the message has to wait in the group's queue. */
  #handOut(record: RecordRef, message: Message): boolean {
    const mayReceive = ({ session }: Member): boolean => session.rights.mayReceive(message.topic)
    const isReady = (member: Member): boolean =>
      hasRoom(member, message.qos) && member.session.receiver?.keepsPace(message) === true
    const taker = this.#find((member) => mayReceive(member) && isReady(member))
    if (taker) {
      const { session, subscription } = this.#toBack(taker)
      const packetId = session.receiver?.deliver(record, message, termsOf(subscription, message))
      if (packetId !== undefined) session.noteShare(packetId, this)
      return true
    }
    if (!this.#find(isReady)) return false
    // Those who are ready may not have it. It waits for one who may, and holds up nobody else.
    const entitled = this.#find(mayReceive, this.#members)
    if (entitled)
      this.#toBack(entitled).session.offer(record, message, termsOf(entitled.subscription, message))
    return true
  }

  #find(fits: (member: Member) => boolean, among = this.#present): Member | undefined {
    for (const member of among.values()) if (fits(member)) return member
    return undefined
  }

  #toBack(member: Member): Member {
    for (const members of [this.#members, this.#present])
      if (members.delete(member.session)) members.set(member.session, member)
    return member
  }
}

function hasRoom({ session, subscription }: Member, qos: Qos): boolean {
  return session.receiver?.hasRoom(lowerQos(qos, subscription.qos)) ?? false
}
