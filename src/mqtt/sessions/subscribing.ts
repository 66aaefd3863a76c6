import { isTopicFilter, parseSubscription } from '../topic.ts'
import { Reason, Refusal, type Subscribe, type SubscriptionRequest, type Version } from '../wire/packets.ts'
import { FILTER_LEVELS_MAX } from './filter-tree.ts'
import type { Hub } from './hub.ts'
import type { Session } from './session.ts'

/** The QoS that is granted, or the reason code of a refusal with its sentence. */
interface Verdict {
  readonly reason: number
  readonly sentence?: string
}

const VERDICTS = {
  invalid: { reason: Reason.topicFilterInvalid, sentence: 'The topic filter is not valid.' },
  deep: {
    reason: Reason.topicFilterInvalid,
    sentence: `A topic filter has ${FILTER_LEVELS_MAX} levels at most.`,
  },
  // Eclipse's conformance suite takes no other code for this, not even "not authorized".
  denied: { reason: Reason.unspecifiedError, sentence: 'The client may not subscribe to this filter.' },
  tooMany: { reason: Reason.quotaExceeded, sentence: 'The session has reached mqtt.subscriptionsMax.' },
  full: { reason: Reason.quotaExceeded, sentence: 'The broker has reached mqtt.sessionMemoryMax.' },
} satisfies Record<string, Verdict>

/** What is so wrong with a SUBSCRIBE that the connection ends. */
export function subscribeFault({ subscriptions }: Subscribe, version: Version): Refusal | undefined {
  if (subscriptions.some(({ filter, noLocal }) => noLocal && filter.startsWith('$share/'))) {
    return new Refusal(Reason.protocolError, 'A shared subscription has the option No Local.')
  }
  if (version < 5 && !subscriptions.every(({ filter }) => isTopicFilter(filter))) {
    return new Refusal(VERDICTS.invalid.reason, VERDICTS.invalid.sentence)
  }
  return undefined
}

/** Those beyond the most that a session may have are not looked at, so that one packet cannot make endless work. */
export function subscribeAll(
  hub: Hub,
  session: Session,
  { subscriptions, properties }: Subscribe,
): Verdict[] {
  const subscriptionId = properties?.subscriptionIdentifiers?.[0]
  return subscriptions.map((asked, index) =>
    index < hub.context.settings.subscriptionsMax
      ? subscribe(hub, session, asked, subscriptionId)
      : VERDICTS.tooMany,
  )
}

function subscribe(
  hub: Hub,
  session: Session,
  { retainHandling, ...asked }: SubscriptionRequest,
  subscriptionId: number | undefined,
): Verdict {
  const parsed = parseSubscription(asked.filter)
  if (!parsed) return VERDICTS.invalid
  if (parsed.filter.split('/', FILTER_LEVELS_MAX + 1).length > FILTER_LEVELS_MAX) return VERDICTS.deep
  if (!session.rights.maySubscribe(parsed.filter)) return VERDICTS.denied
  const isNew = !session.subscription(asked.filter)
  if (isNew && session.subscriptionCount >= hub.context.settings.subscriptionsMax) return VERDICTS.tooMany
  if (isNew && hub.isFull) return VERDICTS.full
  hub.router.subscribe(session, { ...asked, subscriptionId })
  const wantsRetained = retainHandling === 0 || (retainHandling === 1 && isNew)
  if (wantsRetained && parsed.group === undefined) session.offerRetained(asked.filter)
  return { reason: asked.qos }
}
