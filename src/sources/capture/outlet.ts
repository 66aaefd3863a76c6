import { excerptOf } from '../../formats/unreadable.ts'
import type { Change } from '../../model/change.ts'
import { stringifyJson } from '../../model/json.ts'
import { nestingOf } from '../../model/json-text.ts'
import type { Limits } from '../../model/limits.ts'
import { type Headers, messageText } from '../../model/message.ts'
import type { Effects } from '../../runtime/stage.ts'
import { withDeclaredFields } from '../../streams/catalog.ts'
import { parsed } from '../../streams/envelope.ts'
import { Gate } from '../../streams/gate.ts'
import { NO_KEYS } from '../../streams/keys.ts'
import { Refusal } from '../../streams/refusal.ts'
import type { Capture } from './capture.ts'
import type { Chosen } from './survey.ts'

/** What the messages of one transaction, or of one piece of a snapshot, have in common. */
export interface Occasion {
  readonly headers: Headers
  /** The JSON that follows the table's own fields in `source`, to the end of the payload. */
  readonly ending: string
}

/** @param timeMs When it happened in the database. */
export function occasionOf(headers: Headers, timeMs: number, nowMs: number, transaction?: string): Occasion {
  const kind = transaction === undefined ? '"snapshot":true' : `"txId":${JSON.stringify(transaction)}`
  return { headers, ending: `${kind},"ts_ms":${Math.floor(timeMs)}},"ts_ms":${Math.floor(nowMs)}}` }
}

const SNAPSHOT_HEAD = '{"op":"r","before":null,"after":'

/** Makes a table's messages. A database gives well-formed records, so most need not pass the gate. */
export class Outlet {
  readonly #stream: string
  readonly #label: string
  readonly #origin: string
  readonly #limits: Limits
  readonly #gate: Gate
  readonly #hasRules: boolean
  #last: { readonly occasion: Occasion; readonly tail: string } | undefined

  constructor({ stream, label, origin }: Chosen, givens: Capture['givens']) {
    // The types that were found describe the values, NaN among them, and are no test of them.
    const entry = withDeclaredFields(givens.stream(stream))
    this.#stream = stream
    this.#label = label
    this.#origin = `,"source":${stringifyJson(origin).slice(0, -1)},`
    this.#limits = givens.limits
    this.#gate = new Gate(entry, givens.limits, NO_KEYS)
    this.#hasRules = entry.fields.size > 0 || entry.variation !== undefined
  }

  send(key: string, { op, before, after }: Change, occasion: Occasion, effects: Effects): void {
    const { headers } = occasion
    const head = op === 'r' ? SNAPSHOT_HEAD : `{"op":"${op}","before":${before},"after":`
    const payload = head + after + this.#tailOf(occasion)
    const isPlain =
      !this.#hasRules &&
      (key.length + payload.length + 10) * 3 < this.#limits.messageSize &&
      !(after !== null && this.#isDeep(after))
    if (isPlain) effects.messages.push({ stream: this.#stream, key, payload, headers })
    else if (!this.#admit(key, payload, headers, before !== null && before !== key, effects))
      this.send(key, { op, before: op === 'd' ? key : null, after }, occasion, effects)
  }

  /** Joined, since the pieces of a concatenation would be gathered again for every message. */
  #tailOf(occasion: Occasion): string {
    if (this.#last?.occasion !== occasion)
      this.#last = { occasion, tail: [this.#origin, occasion.ending].join('') }
    return this.#last.tail
  }

  /** False if it should be tried without the old row, which must not cost a change its place. */
  #admit(key: string, payload: string, headers: Headers, hasOldRow: boolean, effects: Effects): boolean {
    const text = messageText({ key, payload })
    try {
      for (const message of this.#gate.admit(parsed(text), undefined))
        effects.messages.push({ ...message, headers })
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      if (hasOldRow) return false
      const { group, message: reason } = error
      const message = group === 'Discard only' ? excerptOf(text) : text
      effects.turnAway(this.#stream, { group, reason, message, file: this.#label })
    }
    return true
  }

  #isDeep(record: string): boolean {
    const { nesting } = this.#limits
    return (
      record.length > 2 * nesting &&
      (record.includes('[') || record.includes('{', 1)) &&
      nestingOf(record) > nesting
    )
  }
}
