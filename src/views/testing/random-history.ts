import { ExactNumber } from '../../model/exact-number.ts'
import { isObject, type Json, type JsonObject, stringifyJson } from '../../model/json.ts'
import { BACKFILL, type Message } from '../../model/message.ts'
import type { Dice } from '../../model/testing/dice.ts'

export const STREAMS = ['a', 'b', 'c', 'd']
export const COMPOSITE_STREAM = 'b'

const BIG_IDS = [new ExactNumber('9007199254740993'), new ExactNumber('9007199254740995')]
/** The ids of each stream's first records. The others are numbered. */
const IDS: readonly Json[] = [1, 2, '1', ...BIG_IDS, 3, 10, 'a']

/** Few values, so that joins match often. */
export function randomScalar(dice: Dice): Json {
  return dice.chance(75) ? dice.pick([1, 1, 2, 3]) : dice.pick([...IDS, null, null, 'ab', 2.5, -1, true])
}

/** Each version of a record has a stamp, by which it can be told in a document. */
export interface Stamp {
  readonly record: string
  readonly serial: string
  readonly backfill: boolean
}

export function stampsIn(text: string): Stamp[] {
  return [...text.matchAll(/"stamp":"(\w+) (\d+) (live|backfill)"/g)].map(
    ([, record = '', serial = '', kind]) => ({
      record,
      serial,
      backfill: kind === 'backfill',
    }),
  )
}

/** Makes up changes. Every record has all the fields that any definition may use. */
export class History {
  readonly #dice: Dice
  readonly #records = new Map<string, JsonObject>()
  readonly #sent: Message[] = []

  constructor(dice: Dice) {
    this.#dice = dice
  }

  /** Any change to one of a stream's first `recordCount` records, or a recent message once more. */
  anyChange(stream: string, recordCount: number, backfill: boolean): Message {
    const dice = this.#dice
    const earlier = dice.chance(8) ? this.#sent.at(-1 - dice.below(10)) : undefined
    if (earlier && (earlier.headers !== undefined) === backfill) return earlier
    const number = dice.below(recordCount)
    return dice.chance(80) ? this.put(stream, number, backfill) : this.#delete(stream, number, backfill)
  }

  /** Creates a record or changes some of its fields. `before` is left out, or stale. */
  put(stream: string, number: number, backfill: boolean, fields: JsonObject = {}): Message {
    const dice = this.#dice
    const old = this.#records.get(stream + number)
    const after = {
      ...(old && dice.chance(70)
        ? { ...old, ...this.#someOf(this.#values(), 25) }
        : this.#someOf(this.#values(), 92)),
      ...keyOf(stream, number),
      ...this.#variations(),
      ...(dice.chance(10) ? { [dice.pick(STREAMS)]: 'replaced by a join' } : {}),
      gone: dice.chance(8),
      stamp: `${stream}${number} ${this.#sent.length} ${backfill ? 'backfill' : 'live'}`,
      ...fields,
    }
    this.#records.set(stream + number, after)
    const op = backfill ? 'r' : dice.pick(['c', 'u'])
    const before = op === 'u' && dice.chance(50) ? this.#values() : null
    return this.#message(stream, number, { op, before, after }, backfill)
  }

  #delete(stream: string, number: number, backfill: boolean): Message {
    const key = keyOf(stream, number)
    const before = this.#dice.pick([
      null,
      key,
      { ...key, ...this.#variations() },
      this.#records.get(stream + number),
    ])
    const payload = this.#dice.chance(25) ? null : { op: 'd', before: before ?? null, after: null }
    return this.#message(stream, number, payload, backfill)
  }

  #values(): JsonObject {
    const dice = this.#dice
    const scalar = (): Json => randomScalar(dice)
    return {
      x: scalar(),
      y: scalar(),
      box: dice.chance(90) ? { z: scalar(), unit: 'é' } : scalar(),
      tags: dice.chance(90) ? dice.list(0, 3, scalar) : scalar(),
    }
  }

  #someOf(record: JsonObject, percent: number): JsonObject {
    return Object.fromEntries(Object.entries(record).filter(() => this.#dice.chance(percent)))
  }

  /** They rise on the whole, but are often late or equal. Times come in two zones, so their text is out of order. */
  #variations(): JsonObject {
    const dice = this.#dice
    const tick = (): number => (this.#sent.length >> 3) + dice.below(6)
    const hours = dice.pick([0, 2])
    const wall = new Date(Date.UTC(2026, 0, 1, hours, tick())).toISOString()
    return { version: tick(), meta: { at: hours === 0 ? wall : wall.replace('Z', '+02:00') } }
  }

  #message(stream: string, number: number, payload: Json, backfill: boolean): Message {
    const message = {
      stream,
      key: this.#spelt(keyOf(stream, number)),
      payload: payload === null ? null : this.#spelt(payload),
      headers: backfill ? BACKFILL : undefined,
    }
    this.#sent.push(message)
    return message
  }

  /** With fields in any order, and now and then `1.0` for `1`. */
  #spelt(value: Json): string {
    if (Array.isArray(value)) return `[${value.map((item) => this.#spelt(item)).join(',')}]`
    if (!isObject(value))
      return stringifyJson(value) + (Number.isInteger(value) && this.#dice.chance(10) ? '.0' : '')
    const fields = Object.entries(value).map(([name, field]) => `"${name}":${this.#spelt(field)}`)
    return `{${this.#dice.shuffled(fields).join(',')}}`
  }
}

function keyOf(stream: string, number: number): JsonObject {
  const idOf = (index: number): Json => IDS[index] ?? 100 + index
  if (stream !== COMPOSITE_STREAM) return { id: idOf(number) }
  return { tenant: number % 2 === 0 ? 7 : 'north', id: idOf(number >> 1) }
}
