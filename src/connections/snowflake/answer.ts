import { isObject, type JsonObject } from '../../model/json.ts'
import type { Reply } from '../http/client.ts'
import { excerpt } from '../http/excerpt.ts'

/** A reply of Snowflake's, read. */
export interface Answer {
  readonly ok: boolean
  readonly status: number
  /** Empty unless the body is a JSON object. */
  readonly fields: JsonObject
  /** Snowflake's name for a failure, or empty. */
  readonly code: string
  /** The status, and for a failure its code and message, safe to print. */
  readonly summary: string
}

/** @param token The request's, in case it is echoed. */
export function answerOf({ ok, status, text }: Reply, token: string): Answer {
  const fields = fieldsOf(text)
  // The reference says `code`. Clients of the live service also meet `error_code`.
  const code = String(fields.code ?? fields.error_code ?? '')
  const detail = ok ? '' : excerpt(`${code} ${fields.message ?? (code ? '' : text)}`, [['token', token]])
  return { ok, status, fields, code, summary: detail ? `${status} (${detail})` : String(status) }
}

/** The reference shows a host or a token as a field of an object, and the tutorial as the whole body. */
export function soleValue({ text }: Reply, name: string): string {
  const value = fieldsOf(text)[name]
  return typeof value === 'string' ? value : text.trim()
}

function fieldsOf(text: string): JsonObject {
  try {
    const value: unknown = JSON.parse(text)
    return isObject(value) ? value : {}
  } catch {
    return {}
  }
}
