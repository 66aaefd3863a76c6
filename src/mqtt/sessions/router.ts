import { isFleeting, type Message } from '../message.ts'
import type { Admitted, RecordRef, Subscription, Terms } from '../store.ts'
import { type ParsedSubscription, parseSubscription } from '../topic.ts'
import type { Context } from './context.ts'
import { FilterTree } from './filter-tree.ts'
import { Group } from './group.ts'
import type { Session } from './session.ts'
import { mergeTerms, termsOf } from './terms.ts'

interface Route {
  readonly session: Session
  readonly subscription: Subscription
}

/** Estimates of memory, beside that of the filter's text. */
const SUBSCRIPTION_BYTES = 512
const NODE_BYTES = 256

/** Knows who subscribes to what, and takes each message to them. */
export class Router {
  subscriptionCount = 0
  readonly #context: Context
  readonly #tree = new FilterTree<Route | Group>()
  readonly #routes = new Map<Subscription, Route>()
  /** By the whole filter, with `$share/<group>/`. */
  readonly #groups = new Map<string, Group>()
  #filterCharacters = 0

  constructor(context: Context) {
    this.#context = context
  }

  /** About what the subscriptions take of memory. */
  get heldBytes(): number {
    return (
      this.subscriptionCount * SUBSCRIPTION_BYTES +
      this.#tree.nodeCount * NODE_BYTES +
      2 * this.#filterCharacters
    )
  }

  /** Stores a client's message, and routes it in the same commit. `payload` is the client's, before any transform. */
  publish(admitted: Admitted, publisherId: string, payload: Buffer): void {
    const { journal, traffic } = this.#context
    journal.add({ type: 'record', admitted })
    traffic.received++
    this.route(admitted.record, admitted.message, publisherId, payload)
  }

  route(record: RecordRef, message: Message, publisherId?: string, payload = message.payload): void {
    this.#context.journal.weigh(message.topic.length + Math.max(payload.length, message.payload.length))
    if (message.retain) this.#retain(record, message, payload.length === 0 || isFleeting(message))
    let takers: Map<Session, Terms> | undefined
    for (const match of this.#tree.matching(message.topic)) {
      if (match instanceof Group) match.offer(record, message)
      else if (!match.subscription.noLocal || match.session.clientId !== publisherId) {
        takers ??= new Map()
        const earlier = takers.get(match.session)
        const terms = termsOf(match.subscription, message)
        takers.set(match.session, earlier ? mergeTerms(earlier, terms) : terms)
      }
    }
    if (!takers) return
    for (const [session, terms] of takers) {
      if (session.rights.mayReceive(message.topic)) session.offer(record, message, terms)
    }
  }

  /** The filter must be valid. It replaces the session's subscription that has the same one. */
  subscribe(session: Session, asked: Omit<Subscription, 'sharedQueue'>): void {
    const earlier = session.subscription(asked.filter)
    if (!earlier) this.#count(asked.filter, 1)
    else if (earlier.sharedQueue === undefined) this.#unlink(session, earlier)
    const subscription = { ...asked, sharedQueue: this.#groupOf(asked.filter, undefined)?.queue.id }
    session.putSubscription(subscription)
    this.#link(session, subscription)
  }

  /** Gives false if there was no such subscription. */
  unsubscribe(session: Session, filter: string): boolean {
    const subscription = session.subscription(filter)
    if (!subscription) return false
    this.#count(filter, -1)
    session.removeSubscription(filter)
    this.#unlink(session, subscription)
    return true
  }

  /** For a session that the store has handed back. */
  add(session: Session): void {
    for (const subscription of session.subscriptions) {
      this.#count(subscription.filter, 1)
      this.#link(session, subscription)
    }
  }

  remove(session: Session): void {
    for (const subscription of session.subscriptions) {
      this.#count(subscription.filter, -1)
      this.#unlink(session, subscription)
    }
  }

  #count(filter: string, sign: 1 | -1): void {
    this.subscriptionCount += sign
    this.#filterCharacters += sign * filter.length
  }

  #retain(record: RecordRef, message: Message, clears: boolean): void {
    const { journal } = this.#context
    if (clears) journal.add({ type: 'removeRetained', topic: message.topic })
    else journal.add({ type: 'putRetained', sequence: journal.nextNumber(), record, message })
  }

  #link(session: Session, subscription: Subscription): void {
    const group = this.#groupOf(subscription.filter, subscription.sharedQueue)
    if (group) group.join(session, subscription)
    else {
      const route = { session, subscription }
      this.#routes.set(subscription, route)
      this.#tree.add(subscription.filter, route)
    }
  }

  #unlink(session: Session, subscription: Subscription): void {
    const { filter } = subscription
    const group = this.#groups.get(filter)
    group?.leave(session)
    if (group?.hasMembers) return
    this.#tree.remove(parsed(filter).filter, group ?? (this.#routes.get(subscription) as Route))
    this.#routes.delete(subscription)
    this.#groups.delete(filter)
  }

  /** Makes the group if it is missing. Undefined if the subscription is not shared. */
  #groupOf(text: string, savedQueue: number | undefined): Group | undefined {
    const { group: name, filter } = parsed(text)
    if (name === undefined) return undefined
    const group = this.#groups.get(text) ?? new Group(this.#context, savedQueue)
    this.#groups.set(text, group)
    this.#tree.add(filter, group)
    return group
  }
}

function parsed(text: string): ParsedSubscription {
  return parseSubscription(text) as ParsedSubscription
}
