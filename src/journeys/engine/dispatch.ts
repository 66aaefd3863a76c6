import type { Connection } from '../../connections/settings.ts'
import { stringifyJson } from '../../model/json.ts'
import { Refusal } from '../../streams/refusal.ts'
import { outsideOf } from '../channels/outside.ts'
import type { Content } from '../content/content.ts'
import type { SendStep } from '../definition/journey.ts'
import { CARRIERS } from '../definition/steps.ts'
import { concealMessageSecrets } from '../definition/variables.ts'
import { previewMessage } from '../lifecycle/inserts.ts'
import { queueFor, SENDING } from '../people/lanes.ts'
import { noteSender, sendIdOf } from '../people/run.ts'
import { suppressionKey } from '../people/suppressions.ts'
import { type SendRef, touchPointOf } from '../topics.ts'
import type { Courier } from './courier.ts'
import type { Ground } from './ground.ts'
import { markSent } from './outcomes.ts'
import type { Pace } from './pace.ts'
import type { Trip } from './trip.ts'

const COMPOSE_LENGTH_MAX = 4 * 2 ** 20
const COMPOSE_MS_MAX = 250

interface Composed {
  readonly trip: Trip
  readonly step: SendStep
  readonly connection: Connection
  readonly send: SendRef
  readonly content: Content
}

/** Its messages are out with the commit, as there is no server to ask. */
export function isImmediate({ settings: { type } }: Connection): boolean {
  return type === 'external' || type === 'preview'
}

/**
 * Sends the messages of people who stand at a send step, in their order, while there is room.
 * Gives those who have passed it. The others stay in their queue, are being sent to, or are held.
 */
export async function dispatch(
  ground: Ground,
  courier: Courier,
  trips: readonly Trip[],
  pace?: Pace,
): Promise<Trip[]> {
  const messages = composeSome(ground, trips)
  const addressed = messages.flatMap(({ content }) =>
    content.kind === 'webhook' ? [] : suppressionKey(content.kind, content.to),
  )
  const reasons = (await ground.suppressions(addressed)).values()
  const passed: Trip[] = []
  for (const composed of messages) {
    const { trip, step, connection, content } = composed
    const reason = content.kind === 'webhook' ? undefined : reasons.next().value
    if (reason !== undefined)
      trip.pass(step.next, 'suppressed', `the address is on the suppression list: ${reason}`)
    else if (pace?.allowance(ground.nowMs) === 0 || courier.room(connection.name) === 0) continue
    else {
      pace?.spend(ground.nowMs)
      hand(ground, courier, composed)
      if (!isImmediate(connection)) continue
    }
    passed.push(trip)
  }
  return passed
}

/** Throws a `Refusal`. */
export function compose({ shop, nowMs }: Ground, trip: Trip): Omit<Composed, 'trip'> {
  const step = trip.step as SendStep
  const { person, run, scope, timeZone } = trip
  const connection = shop.setup.connections.get(step.connection)
  if (!connection || !CARRIERS[step.medium].includes(connection.settings.type)) {
    const cause = `the project no longer has a connection "${step.connection}" that carries ${step.medium}.`
    throw new Refusal('Schema', `${cause} Put it back, or change the step.`)
  }
  const send = {
    touchPointId: touchPointOf(person.journey, step.name),
    audienceId: person.audienceId,
    sendId: sendIdOf(person, run),
  }
  const content = step.compose({ scope, shown: () => trip.shown, send, timeZone, nowMs, links: shop.links })
  return { step, connection, send, content }
}

/** For the first of them, as long or slow templates would else fill the memory, or hold up the process. */
function composeSome(ground: Ground, trips: readonly Trip[]): Composed[] {
  const { clock } = ground.shop
  const untilMs = clock.monotonicMs() + COMPOSE_MS_MAX
  const messages: Composed[] = []
  let length = 0
  for (const trip of trips) {
    const composed = composeIfOpen(ground, trip)
    if (composed) {
      messages.push(composed)
      length += lengthOf(composed.content)
    }
    if (length > COMPOSE_LENGTH_MAX || clock.monotonicMs() > untilMs) break
  }
  return messages
}

function lengthOf(content: Content): number {
  if (content.kind === 'webhook') return content.body.length
  return (content.text?.length ?? 0) + ((content.kind === 'email' && content.html?.length) || 0)
}

function composeIfOpen(ground: Ground, trip: Trip): Composed | undefined {
  const { window, connection } = trip.step as SendStep
  const opensMs = window?.(ground.nowMs, trip.timeZone) ?? 0
  try {
    if (opensMs <= ground.nowMs) return { trip, ...compose(ground, trip) }
    trip.record('outside the window', `it opens at ${new Date(opensMs).toISOString()}`)
    trip.stand('queued', queueFor(connection), opensMs)
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    trip.hold(error)
  }
  return undefined
}

function hand(ground: Ground, courier: Courier, composed: Composed): void {
  const { trip, step, connection, send, content } = composed
  const { person, run } = trip
  const to = 'to' in content ? content.to : undefined
  const earlier = run.sends?.find((sent) => sent.step === step.name)
  const isFirst = earlier?.sendId !== send.sendId
  if (isFirst) announce(ground, composed)
  if (isFirst) outsideOf(ground.shop.setup)?.overhear({ send, content })
  if (isFirst && earlier) run.responses = run.responses?.filter(([name]) => name !== step.name)
  run.sends = [
    ...(run.sends ?? []).filter((sent) => sent !== earlier),
    { step: step.name, sendId: send.sendId, to },
  ]
  noteSender(person, run, step.name)
  if (isImmediate(connection)) markSent(ground, trip, step)
  else {
    trip.begin()
    trip.stand('sending', SENDING)
    courier.book({
      journey: person.journey,
      person: person.key,
      run: run.number,
      connection: connection.name,
      letter: { send, content },
    })
  }
}

function announce(
  { announcer, effects, nowMs, shop }: Ground,
  { trip, step, connection, send, content }: Composed,
): void {
  const { journey } = trip.person
  const { type } = connection.settings
  if (type === 'preview') {
    // What a person is sent is no secret, but a webhook's body may hold one.
    const hidden = content.kind === 'webhook' && {
      body: concealMessageSecrets(content.body, shop.setup.secrets),
    }
    effects.messages.push(previewMessage(journey, { ...send, ...content, ...hidden }, nowMs))
  }
  if (content.kind === 'webhook') return
  const fields = JSON.stringify(content).slice(1, -1)
  const audience = `{"audienceId":${trip.quotedId},"sendId":"${send.sendId}",${fields},"data":${stringifyJson(trip.shown)}}`
  announcer.outgoing(journey, step, type === 'external', audience)
}
