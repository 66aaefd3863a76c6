import { isObject, stringifyJson } from '../../model/json.ts'
import type { LoggedMessage, Message } from '../../model/message.ts'
import { Refusal } from '../../streams/refusal.ts'
import { digestOf } from '../digest.ts'
import type { Note } from '../notes.ts'
import { Attributes } from '../payloads.ts'
import { idOf, personKey } from '../people/identity.ts'
import { type SendRef, timestampOf, topicMessage } from '../topics.ts'

export const PREVIEWS = 'preview/'

/** How the keys of the previews of one moment begin. */
export function previewsFrom(journey: string, timeMs: number): string {
  return `${PREVIEWS}${journey}/${timeMs.toString(36).padStart(11, '0')}`
}

export function previewMessage(journey: string, preview: SendRef, nowMs: number): Message {
  const payload = { entity: 'preview', name: journey, message: preview, timestamp: timestampOf(nowMs) }
  return topicMessage('ASYNC_DATABASE_INSERTS', journey, payload)
}

/** The row that a message of ASYNC_DATABASE_INSERTS asks for. A repeat gives the same. Throws a `Refusal`. */
export function noteIn(logged: LoggedMessage, keepMs: number, nowMs: number): Note {
  const attributes = new Attributes(logged)
  const [entity, journey, message] = [
    attributes.text('entity'),
    attributes.text('name'),
    attributes.value('message'),
  ]
  const audienceId = isObject(message) ? idOf(message.audienceId) : undefined
  if (
    entity !== 'preview' ||
    !isObject(message) ||
    audienceId === undefined ||
    !/^[\w.-]{1,200}$/.test(journey)
  ) {
    const reason =
      'the only "entity" is "preview". Its "name" is a journey\'s, and its "message" an object with an "audienceId".'
    throw new Refusal('Discard only', reason)
  }
  const timestamp = attributes.value('timestamp')
  const stated = Date.parse(typeof timestamp === 'string' ? timestamp : '')
  // On Kafka a producer gives its messages any time that it likes.
  const loggedMs = Math.min(logged.timeMs, nowMs)
  const timeMs = stated >= 0 ? stated : loggedMs
  const value = stringifyJson({ ...message, time: timestampOf(timeMs) })
  const key = previewsFrom(journey, timeMs) + digestOf(value)
  return { key, value, expiresMs: loggedMs + keepMs, person: personKey(journey, audienceId) }
}
