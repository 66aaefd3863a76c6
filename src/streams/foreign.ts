import { isJson } from '../model/json.ts'
import { compact } from '../model/json-text.ts'
import type { Message } from '../model/message.ts'

/** A message that any program may have written, fit to be printed: JSON on one line, and other text as a string. */
export function tidied<Read extends Message>(message: Read): Read {
  const { key, payload } = message
  return { ...message, key: asJson(key), payload: payload === null ? null : asJson(payload) }
}

function asJson(text: string): string {
  if (!isJson(text)) return JSON.stringify(text)
  return /[\n\r]/.test(text) ? compact(text) : text
}
