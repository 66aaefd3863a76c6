// What a script returns, checked and made into messages.

import { isObject, type Json, type JsonObject } from '../model/json.ts'
import { eachField, itemTexts } from '../model/json-text.ts'
import { type Headers, isBackfill, type Message } from '../model/message.ts'
import { suggest } from '../model/suggest.ts'
import { isDeeper } from '../streams/envelope.ts'
import { Refusal, shown } from '../streams/refusal.ts'
import { passedHeaders } from './outlet.ts'
import type { Processor } from './processor.ts'

const MESSAGES_MAX = 100_000
const FIELDS = ['key', 'payload', 'headers', 'stream']

type Texts = Partial<Record<'key' | 'payload', string>>

/** Throws a `Refusal` whose text goes on from the script's name. */
export function messagesIn(text: string, cause: Message, processor: Processor): Message[] {
  const list: Json = JSON.parse(text)
  if (!Array.isArray(list)) {
    const found = isObject(list) && 'payload' in list ? 'a message' : text === '0' ? 'a value' : shown(text)
    throw refusal(`returned ${found}, and not a list. Return [{ key, payload }], or [] for nothing.`)
  }
  if (list.length > MESSAGES_MAX)
    throw refusal(`returned ${list.length} messages, and the most for one call is ${MESSAGES_MAX}.`)
  const items = list.length === 1 ? [text.slice(1, -1)] : itemTexts(text)
  return list.map((item, at) => checkedMessage(item, items[at] as string, cause, processor))
}

function checkedMessage(item: Json, text: string, cause: Message, processor: Processor): Message {
  if (!isObject(item)) throw refusal(`returned ${shown(text)} as a message. Each must be { key, payload }.`)
  const { settings, limits, outputs } = processor
  const texts: Texts = {}
  eachField(text, (name, value) => {
    if (name === 'key' || name === 'payload') texts[name] = value
    else if (!settings.mia && !FIELDS.includes(name))
      throw refusal(
        `returned a message with the field ${shown(JSON.stringify(name))}. ${suggest(name, FIELDS)}`,
      )
  })
  const { payload } = item
  if (payload !== null && !isObject(payload))
    throw refusal(
      `returned a payload that is ${described(texts.payload)}. Give an object, or null for a tombstone.`,
    )
  // Each level takes two brackets, so short text needs no look.
  if (text.length > 2 * limits.nesting && isDeeper(item, limits.nesting + 2))
    throw refusal(
      `returned more than ${limits.nesting} levels of nesting. Flatten it, or raise limits.nesting.`,
    )
  return {
    stream: settings.mia ? outputs[0].name : streamOf(item, processor),
    key: keyOf(item, texts.key, processor),
    payload: payload === null ? null : (texts.payload as string),
    headers:
      settings.mia || item.headers == null ? passedHeaders(cause.headers) : headersOf(item.headers, cause),
  }
}

function keyOf({ key }: JsonObject, text: string | undefined, { settings, isForeign }: Processor): string {
  const written = settings.mia && typeof key === 'string' ? key : text
  if (isForeign) return written ?? 'null'
  if (written === text ? isKey(key) : isKeyText(written as string)) return written as string
  throw refusal(`returned a key that is ${described(text)}. Give an object with a field, such as { id: 42 }.`)
}

function isKey(value: Json | undefined): boolean {
  return isObject(value) && Object.keys(value).length > 0
}

function isKeyText(text: string): boolean {
  try {
    return isKey(JSON.parse(text)) && !/[\n\r]/.test(text)
  } catch {
    return false
  }
}

function streamOf({ stream }: JsonObject, { name, outputs }: Processor): string {
  if (stream === undefined) return outputs[0].name
  const names = outputs.map((output) => output.name)
  if (typeof stream === 'string' && names.includes(stream)) return stream
  const fix = `Choose one of ${names.join(', ')}, or list it in processors.${name}.to.`
  throw refusal(`returned a message for the stream ${shown(JSON.stringify(stream))}. ${fix}`)
}

function headersOf(given: Json, cause: Message): Headers | undefined {
  if (!isObject(given) || Object.values(given).some((value) => typeof value !== 'string'))
    throw refusal('returned headers that are not an object of strings. Convert each value with String().')
  return passedHeaders({ ...(given as Headers), ...(isBackfill(cause) && { backfill: 'true' }) })
}

function described(text: string | undefined): string {
  return text === undefined ? 'undefined' : shown(text)
}

function refusal(text: string): Refusal {
  return new Refusal('Data validation', text)
}
