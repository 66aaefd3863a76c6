// The messages by which a journey's life is steered.

import type { Message } from '../../model/message.ts'
import { MillraceError } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import type { Log } from '../../storage/log.ts'
import { Refusal } from '../../streams/refusal.ts'
import type { Journey } from '../definition/journey.ts'
import { entryStreamsOf } from '../definition/reads.ts'
import { Attributes } from '../payloads.ts'
import type { JourneySettings } from '../settings.ts'
import { journeyEvent, timestampOf, topicMessage } from '../topics.ts'
import { endOf } from './marks.ts'
import { isOver, type Standing } from './standing.ts'

const OPEN_QUERIES = [
  'stopJourney',
  'completeJourney',
  'suppressAddress',
  'unsuppressAddress',
  'erasePerson',
] as const
/** All that the `query` of JOURNEY_DATA can name. Nothing in a message is ever run. */
const QUERIES = [...OPEN_QUERIES, 'markRunning', 'withdrawJourney', 'discardHeld'] as const
export type Query = (typeof QUERIES)[number]

/** A payload of JOURNEY_PARSE. */
export interface Publication extends Pick<Standing, 'origin' | 'marks'> {
  readonly id: string
  readonly state: 'PARSE'
  readonly timestamp: string
  /** Whether a journey that is over begins anew. */
  readonly restarts: boolean
  readonly data: JourneySettings
  readonly unexpanded?: Journey['unexpanded']
}

/** @param subject What it concerns. Queries on one subject stay in order. */
export function queryMessage(
  serviceId: string,
  query: Query,
  subject: string,
  nowMs: number,
  rest: object,
): Message {
  return topicMessage('JOURNEY_DATA', subject, {
    serviceId,
    data: { query, ...rest, timestamp: timestampOf(nowMs) },
  })
}

/** Throws a `Refusal`. */
export function queryIn(message: Message): { query: Query; attributes: Attributes } {
  const attributes = new Attributes(message).withThoseOf('data')
  const text = attributes.text('query')
  const query = QUERIES.find((each) => each === text)
  if (query) return { query, attributes }
  throw new Refusal(
    'Discard only',
    `"query" must name one of the fixed operations, and is never run as SQL. ${suggest(text, OPEN_QUERIES)}`,
  )
}

export function pauseMessage(id: string, nowMs: number, reason?: string): Message {
  return topicMessage('JOURNEY_PAUSE', id, { id, reason, timestamp: timestampOf(nowMs) })
}

export function pauseOrders(standing: Standing, paused: boolean, nowMs: number): Message[] {
  const { name: id } = standing
  requireOpen(standing)
  if (!paused && standing.isWithdrawn) {
    const cause = `the journey "${id}" is no longer in the project file.`
    throw new MillraceError('conflict', {
      code: 'withdrawn-journey',
      cause,
      fix: 'Put it back, and it goes on by itself.',
    })
  }
  return [
    paused
      ? pauseMessage(id, nowMs)
      : topicMessage('JOURNEY_RESUME', id, { id, timestamp: timestampOf(nowMs) }),
  ]
}

export function requireOpen(standing: Standing): void {
  if (!isOver(standing)) return
  const { name, state } = standing
  const fix = `Begin it anew with \`millrace journey publish ${name}\`.`
  throw new MillraceError('conflict', {
    code: 'journey-over',
    cause: `the journey "${name}" is ${state}.`,
    fix,
  })
}

/** The marks are taken here, so that whatever is sent once these messages are written is no history. */
export async function publicationOf(
  journey: Journey,
  how: Pick<Publication, 'origin' | 'restarts'>,
  log: Log,
  nowMs: number,
): Promise<Message[]> {
  const { name: id, settings: data, unexpanded } = journey
  const marks = await Promise.all(
    entryStreamsOf(journey).map(async (stream) => [stream, await endOf(log, stream)] as const),
  )
  const publication: Publication = {
    id,
    state: 'PARSE',
    timestamp: timestampOf(nowMs),
    ...how,
    marks,
    data,
    unexpanded,
  }
  return [journeyEvent(id, 'PUBLISHED', nowMs, { data }), topicMessage('JOURNEY_PARSE', id, publication)]
}

/** Has the control stage see whether a journey has had enough conversions. */
export function verificationMessage(id: string, eventType: string, data: object, nowMs: number): Message {
  return topicMessage('JOURNEY_GOAL_VERIFICATION', id, { id, eventType, data, timestamp: timestampOf(nowMs) })
}
