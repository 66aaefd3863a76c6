import { MillraceError, messageOf } from '../../model/problem.ts'
import { counted } from '../../runtime/operation-parts.ts'
import type { Catalog } from '../../streams/catalog.ts'
import type { EventResult, SentEvent } from '../../streams/event-sender.ts'
import type { Streams } from '../../streams/streams.ts'
import type { Answers, SocketProtocol } from '../route.ts'
import { eventIn, parseEnvelope } from './envelope.ts'

const IDLE_MS = 5 * 60_000
const INFOR_MESSAGE_BYTES = 6 * 2 ** 20
/** 4.5 MiB are exactly 6 MiB in base64, so the other fields of a message need room beyond that. */
const ENVELOPE_BYTES = 16 * 1024

/** A message that has been read: an event, or else the reply that refuses it. */
type Reading = { readonly correlationId: string | null } & (
  | { readonly event: SentEvent }
  | { readonly refusal: object }
)

/** Infor's Streaming Ingestion. `payloadBytesMax` is the largest record that a stream takes. */
export function streamingIngestion(streams: Streams, payloadBytesMax: number): SocketProtocol {
  return {
    messageBytesMax: Math.max(INFOR_MESSAGE_BYTES, 4 * Math.ceil(payloadBytesMax / 3)) + ENVELOPE_BYTES,
    idleMs: IDLE_MS,
    answer: (messages) => answer(messages, streams),
  }
}

async function answer(messages: readonly Buffer[], streams: Streams): Promise<Answers> {
  const readings = messages.map((message) => read(message, streams.catalog))
  const events = readings.flatMap((reading) => ('event' in reading ? [reading.event] : []))
  try {
    const results = (await streams.sendEvents(events)).values()
    return { replies: repliesTo(readings, () => outcomeOf(results.next().value as EventResult)) }
  } catch (failure) {
    const cause = failure instanceof MillraceError ? failure.problems[0]?.cause : `${messageOf(failure)}.`
    const message = `the message may not have been stored: ${cause} Connect again, and resend all that has no OK.`
    return { replies: repliesTo(readings, () => error('not-stored', message)), failure }
  }
}

function read(message: Buffer, catalog: Catalog): Reading {
  let correlationId: string | null = null
  try {
    const envelope = parseEnvelope(message)
    if (typeof envelope.correlationId === 'string') correlationId = envelope.correlationId
    return { correlationId, event: eventIn(envelope, catalog) }
  } catch (thrown) {
    const problem = thrown instanceof MillraceError && thrown.problems[0]
    if (!problem) throw thrown
    return { correlationId, refusal: error(problem.code, `${problem.cause} ${problem.fix}`) }
  }
}

function repliesTo(readings: readonly Reading[], nextOutcome: () => object): string[] {
  return readings.map((reading) => {
    const outcome = 'refusal' in reading ? reading.refusal : nextOutcome()
    return JSON.stringify({ correlationId: reading.correlationId, ...outcome })
  })
}

function outcomeOf({ accepted, rejected, rejectedCount }: EventResult): object {
  const [first] = rejected
  if (!first) {
    return accepted > 0
      ? { result: 'OK', accepted }
      : error('bad-payload', 'payload holds no record. Give at least one line of JSON.')
  }
  const kept = `${counted(rejectedCount, 'record')} went to the replay queue.`
  const message = `${kept} Line ${first.line} is kept as "${first.group}": ${first.reason}`
  return {
    ...error('rejected', message),
    accepted,
    rejected,
    ...(rejectedCount > rejected.length && { rejectedCount }),
  }
}

function error(code: string, message: string): object {
  return { result: 'error', code, message }
}
