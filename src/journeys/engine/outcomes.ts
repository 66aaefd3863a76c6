// What becomes of a person whose message a channel has answered for.

import { unreachable } from '../../model/problem.ts'
import type { Outcome } from '../channels/channel.ts'
import type { SendStep } from '../definition/journey.ts'
import { pauseMessage } from '../lifecycle/orders.ts'
import { serviceState } from '../monitoring/states.ts'
import { lastSendKey, receiptKey } from '../notes.ts'
import { queueFor } from '../people/lanes.ts'
import { type Sent, sendIdOf } from '../people/run.ts'
import { stepCount } from '../people/tally.ts'
import { responseMessage, type SendRef, touchPointOf } from '../topics.ts'
import type { Courier } from './courier.ts'
import type { Ground } from './ground.ts'
import { noteResponse } from './reactions.ts'
import type { Trip } from './trip.ts'

const SENT = { email: 'EMAIL_SENT', sms: 'SMS_SENT', push: 'PUSH_SENT', webhook: 'WEBHOOK_SENT' } as const

const RETRY_MS_MIN = 1000
const RETRY_MS_MAX = 30 * 60_000

export function markSent(ground: Ground, trip: Trip, step: SendStep): void {
  ground.announcer.event(trip, step, SENT[step.medium], step.next)
  trip.count('sent')
  trip.pass(step.next, 'sent')
}

/** Of a send that was under way when its worker ended, and of which nothing is known. */
export function settleDoubt(trip: Trip): void {
  const step = trip.step as SendStep
  if (step.resendsInDoubt) {
    trip.record(
      'in doubt',
      'the process ended in the middle of the send, so it is sent again with the same id',
    )
    trip.stand('queued', queueFor(step.connection))
  } else
    trip.pass(step.next, 'in doubt', 'the process ended in the middle of the send, and it is not sent again')
}

/** Their journey may have ended meanwhile. What was sent is noted all the same. */
export function settleSend(
  ground: Ground,
  courier: Courier,
  trip: Trip,
  sendId: string,
  outcome: Outcome,
): void {
  const { run, person } = trip
  const sent = run.sends?.find((each) => each.sendId === sendId)
  const step = sent && trip.journey.steps.get(sent.step)
  if (!sent || step?.kind !== 'send') return
  const send = {
    touchPointId: touchPointOf(person.journey, step.name),
    audienceId: person.audienceId,
    sendId,
  }
  remember(ground, trip, step, sent, send, outcome)
  if (run.place?.phase === 'sending' && sendIdOf(person, run) === sendId)
    goOn(ground, courier, trip, step, outcome)
  else if (outcome.kind === 'accepted' || outcome.kind === 'bounced') {
    const what = outcome.kind === 'accepted' ? 'sent' : 'bounced'
    trip.note(step.name, what, 'it was under way when their journey ended')
    trip.count(stepCount(step.name, what))
    if (what === 'sent') trip.count('sent')
  }
}

function remember(
  ground: Ground,
  trip: Trip,
  step: SendStep,
  { to }: Sent,
  send: SendRef,
  outcome: Outcome,
): void {
  const { shop, nowMs, timestamp, effects } = ground
  const { medium, connection } = step
  if (medium === 'webhook' || to === undefined) return
  if (outcome.kind === 'bounced') {
    ground.suppress(medium, to, 'bounce')
    noteResponse(trip, step.name, 'bounce', undefined)
    effects.messages.push(
      responseMessage(medium, { ...send, eventId: 'bounce', timestamp, detail: outcome.reason }),
    )
  } else if (outcome.kind === 'accepted' && medium === 'sms') {
    const keys = [
      lastSendKey(medium, to),
      ...(outcome.receipts ?? []).map((receipt) => receiptKey(connection, receipt)),
    ]
    const note = {
      value: JSON.stringify(send),
      expiresMs: nowMs + shop.setup.engine.retention,
      person: trip.person.key,
    }
    ground.write(keys.map((key) => shop.notes.put({ key, ...note })))
  }
}

function goOn(ground: Ground, courier: Courier, trip: Trip, step: SendStep, outcome: Outcome): void {
  const { connection } = step
  const { journey } = trip.person
  const { effects, nowMs } = ground
  if (outcome.kind !== 'outage' && outcome.kind !== 'denied') courier.noteAnswer(connection)
  switch (outcome.kind) {
    case 'accepted':
      markSent(ground, trip, step)
      break
    case 'bounced':
      trip.pass(step.next, 'bounced', outcome.reason)
      break
    case 'deferred':
      putOff(ground, trip, step, outcome.reason, outcome.retryMs)
      break
    case 'refused':
      trip.hold({ group: 'Data validation', message: outcome.reason })
      break
    case 'denied':
      courier.noteOutage(connection, outcome.reason)
      trip.stand('queued', queueFor(connection))
      if (!ground.isFirst(`denial ${journey}`)) break
      effects.messages.push(pauseMessage(journey, nowMs, outcome.reason))
      ground.shop.logger.error({ stage: journey }, `${journey} is being paused: ${outcome.reason}`)
      break
    case 'outage':
      if (courier.noteOutage(connection, outcome.reason)) {
        ground.complain(connection, 'HIGH', outcome.reason)
        effects.messages.push(serviceState(`connection ${connection}`, 'NOT_RESPONDING', nowMs))
      }
      if (!outcome.mayHaveArrived) trip.stand('queued', queueFor(connection))
      else if (step.resendsInDoubt) putOff(ground, trip, step, outcome.reason)
      else trip.pass(step.next, 'in doubt', `it is not sent again: ${outcome.reason}`)
      break
    default:
      unreachable(outcome)
  }
}

function putOff({ nowMs }: Ground, trip: Trip, step: SendStep, reason: string, askedMs = 0): void {
  const { place } = trip
  place.deferredMs ??= nowMs
  const waitedMs = nowMs - place.deferredMs
  if (waitedMs >= step.retryForMs) {
    trip.hold({ group: 'Connectivity', message: `it has been put off for longer than "retryFor". ${reason}` })
    return
  }
  // Waiting as long again as so far doubles each pause.
  const pauseMs = Math.max(
    Math.min(askedMs, step.retryForMs),
    Math.min(RETRY_MS_MAX, waitedMs + RETRY_MS_MIN),
  )
  trip.record('put off', reason)
  trip.stand('queued', queueFor(step.connection), nowMs + pauseMs)
}
