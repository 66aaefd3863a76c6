import { excerptOf, isLarger } from '../../formats/unreadable.ts'
import type { Op } from '../../model/change.ts'
import { encode } from '../../model/code.ts'
import { isObject, parseJson, valueAt } from '../../model/json.ts'
import { fieldText, withoutFields } from '../../model/json-text.ts'
import { keyCodeOfText } from '../../model/key.ts'
import type { Limits } from '../../model/limits.ts'
import { BACKFILL, type Message, messageText } from '../../model/message.ts'
import type { Rejection } from '../../runtime/replay-queue.ts'
import type { CatalogEntry } from '../../streams/catalog.ts'
import type { Parsed } from '../../streams/envelope.ts'
import { Gate } from '../../streams/gate.ts'
import { keyOf, missingField, NO_KEYS } from '../../streams/keys.ts'
import { Refusal } from '../../streams/refusal.ts'
import { type Cursor, cursorOf } from './cursor.ts'
import { digest } from './digest.ts'
import type { HttpSourceSettings } from './settings.ts'

/** A record that may go into the stream. */
export interface Admitted {
  /** Of its key. */
  readonly code: string
  readonly key: string
  /** With its declared types. */
  readonly record: string
  readonly cursor: Cursor | undefined
}

export interface Refused {
  /** Of its key, if that much of it is sound. */
  readonly code: string | undefined
  /** Its subject is the same for as long as the record can be told to be. */
  readonly rejection: Rejection & { readonly subject: string }
  /** Changes when the record or the reason does. */
  readonly version: string
}

export type Entry = Admitted | Refused

/** Checks an API's records, compares them, and makes their messages. */
export class Records {
  readonly stream: CatalogEntry
  readonly #source: string
  readonly #settings: HttpSourceSettings
  readonly #limits: Limits
  readonly #gate: Gate
  readonly #keyGate: Gate

  constructor(source: string, settings: HttpSourceSettings, stream: CatalogEntry, limits: Limits) {
    this.stream = stream
    this.#source = source
    this.#settings = settings
    this.#limits = limits
    this.#gate = new Gate(stream, limits, NO_KEYS)
    this.#keyGate = new Gate({ ...stream, variation: undefined }, limits, NO_KEYS)
  }

  /** Takes it as a plain row, whatever fields it has. */
  admit(given: Parsed, nowMs: number): Entry {
    const { text, value } = given
    const event = { text: this.#payload('c', null, text, nowMs), value: { op: 'c', after: value } }
    try {
      const messages = isObject(value) ? this.#gate.admit(event, 'changes') : this.#gate.admit(given, 'rows')
      const { key, payload } = messages[0] as Message
      const record = payload === event.text ? text : (fieldText(payload as string, 'after') as string)
      const field = this.#settings.incremental?.field
      const cursor = field === undefined ? undefined : cursorOf(field, text, record)
      return { code: keyCodeOfText(key) as string, key, record, cursor }
    } catch (error) {
      if (error instanceof Refusal) return this.#refused(given, error)
      throw error
    }
  }

  /** Field order, the spelling of numbers and the ignored fields make no difference. */
  areSame(a: string, b: string): boolean {
    return a === b || this.#essence(a) === this.#essence(b)
  }

  /** An update whose two records are too large for one message goes without `before`. */
  message(op: Op, key: string, before: string | null, after: string | null, nowMs: number): Message {
    const payload = this.#payload(op, before, after, nowMs)
    if (op === 'u' && before !== null && isLarger(messageText({ key, payload }), this.#limits.messageSize))
      return this.message(op, key, null, after, nowMs)
    return { stream: this.stream.name, key, payload, headers: op === 'r' ? BACKFILL : undefined }
  }

  #payload(op: Op, before: string | null, after: string | null, nowMs: number): string {
    const source = `{"connector":"http","name":${JSON.stringify(this.#source)},"ts_ms":${nowMs}}`
    return `{"op":"${op}","before":${before},"after":${after},"source":${source},"ts_ms":${nowMs}}`
  }

  #refused(given: Parsed, { group, message: reason }: Refusal): Refused {
    const code = this.#codeOf(given)
    const content = isObject(given.value) ? withoutFields(given.text, this.#settings.ignore) : given.text
    const subject = digest(code ?? content)
    const message = isLarger(given.text, this.#limits.messageSize) ? excerptOf(given.text) : given.text
    const rejection = { group, reason, message, file: `source ${this.#source}`, subject }
    return { code, rejection, version: digest(reason + content) }
  }

  #codeOf({ text, value }: Parsed): string | undefined {
    if (!isObject(value) || missingField(value, this.stream.key) !== undefined) return undefined
    const key = keyOf(text, this.stream.key)
    try {
      const [message] = this.#keyGate.admit({ text: key, value: JSON.parse(key) }, 'rows')
      return keyCodeOfText((message as Message).key)
    } catch (error) {
      if (error instanceof Refusal) return undefined
      throw error
    }
  }

  #essence(record: string): string {
    const value = parseJson(record)
    for (const field of this.#settings.ignore) {
      const path = valueAt(value, [field]) === undefined ? field.split('.') : [field]
      const parent = valueAt(value, path.slice(0, -1))
      if (isObject(parent)) delete parent[path.at(-1) as string]
    }
    return encode(value)
  }
}
