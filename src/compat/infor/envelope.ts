import { isObject, type Json, type JsonObject } from '../../model/json.ts'
import type { Catalog } from '../../streams/catalog.ts'
import type { SentEvent } from '../../streams/event-sender.ts'
import { isShortText, logicalId, refusal, streamNamed, TEXT_LENGTH_MAX } from './fields.ts'

/** Of either alphabet: the usual one, or that for URLs. */
const NO_BASE64_DIGIT = /[^\w+/-]/

/** The fields of a streamed message. Throws if it is no JSON object. */
export function parseEnvelope(message: Buffer): JsonObject {
  try {
    const envelope: Json = JSON.parse(message.toString())
    if (isObject(envelope)) return envelope
  } catch {
    // Refused below, like any other message that is no object.
  }
  const fix = 'Send {"objectName","correlationId","fromLogicalId","payload"}.'
  throw refusal('bad-message', 'the message is not a JSON object.', fix)
}

/** Throws if a field is malformed. What the payload holds is for the stream to judge. */
export function eventIn(envelope: JsonObject, catalog: Catalog): SentEvent {
  const { objectName, correlationId = null, fromLogicalId, payload } = envelope
  if (correlationId !== null && !isShortText(correlationId)) {
    const cause = `correlationId is not text of up to ${TEXT_LENGTH_MAX} characters.`
    throw refusal('bad-correlation-id', cause, 'Give each message a short name of its own, such as a UUID.')
  }
  const stream = streamNamed(objectName, 'objectName', catalog)
  const sender = logicalId(fromLogicalId, 'fromLogicalId')
  return { stream, name: correlationId ? `${sender}#${correlationId}` : sender, content: decoded(payload) }
}

/** Node would skip whatever is not base64, and so make garbage of a payload that was never encoded. */
function decoded(payload: Json | undefined): Buffer {
  const digits = typeof payload === 'string' ? payload.replace(/[\r\n]/g, '').replace(/==?$/, '') : ''
  if (digits === '' || digits.length % 4 === 1 || NO_BASE64_DIGIT.test(digits)) {
    throw refusal(
      'bad-payload',
      'payload is missing, empty or not base64.',
      'Give NDJSON, encoded in base64.',
    )
  }
  return Buffer.from(digits, 'base64')
}
