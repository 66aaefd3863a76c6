import type { Message, Qos } from '../message.ts'
import type { Subscription, Terms } from '../store.ts'

export const NO_IDS: readonly number[] = Object.freeze([])

export function lowerQos(one: Qos, other: Qos): Qos {
  return Math.min(one, other) as Qos
}

export function termsOf(subscription: Subscription, message: Pick<Message, 'qos' | 'retain'>): Terms {
  const { qos, retainAsPublished, subscriptionId } = subscription
  return {
    qos: lowerQos(qos, message.qos),
    retain: retainAsPublished && message.retain,
    subscriptionIds: subscriptionId === undefined ? NO_IDS : [subscriptionId],
  }
}

/** Subscriptions of one session that overlap give one message, with the best of each. */
export function mergeTerms(one: Terms, other: Terms): Terms {
  return {
    qos: Math.max(one.qos, other.qos) as Qos,
    retain: one.retain || other.retain,
    subscriptionIds: [...one.subscriptionIds, ...other.subscriptionIds],
  }
}
