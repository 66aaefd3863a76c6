import { randomBytes } from 'node:crypto'
import type { Clock } from '../model/clock.ts'
import { fieldOf, isObject, type Json, type JsonObject } from '../model/json.ts'
import { eachField } from '../model/json-text.ts'
import { keyCodeOfText } from '../model/key.ts'
import type { LoggedMessage } from '../model/message.ts'
import { closest } from '../model/suggest.ts'
import { Refusal } from './refusal.ts'

/** The key made of these fields of a record, spelt as they are there. */
export function keyOf(recordText: string, names: readonly string[]): string {
  const values: string[] = []
  eachField(recordText, (name, text) => {
    if (names.includes(name)) values[names.indexOf(name)] = text
  })
  return `{${names.map((name, index) => `${JSON.stringify(name)}:${values[index]}`).join(',')}}`
}

export function missingField(record: JsonObject, names: readonly string[]): string | undefined {
  return names.find((name) => (fieldOf(record, name) ?? null) === null)
}

/** True is certain. False may also mean that the values are too long or deep to tell without their text. */
export function plainlySameKey(a: JsonObject, b: JsonObject, names: readonly string[]): boolean {
  return names.every(
    (name) => a[name] === b[name] && (typeof a[name] !== 'number' || Number.isSafeInteger(a[name])),
  )
}

export function isSameKey(aText: string, bText: string): boolean {
  return keyCodeOfText(aText) === keyCodeOfText(bText)
}

export function lacksKey(record: JsonObject, field: string, stream: string): Refusal {
  const quoted = JSON.stringify(field)
  if (Object.hasOwn(record, field)) {
    return new Refusal('Data validation', `the key field ${quoted} is empty. Give every record a key.`)
  }
  const list = Object.keys(record).find((name) => isListOfKeyed(record[name], field))
  const near = closest(field, Object.keys(record))
  const fix =
    list === undefined
      ? `${near === undefined ? 'Add it' : `Rename ${JSON.stringify(near)}`}, or correct streams.${stream}.key.`
      : `The records seem to be inside ${JSON.stringify(list)}: send that array alone, as from jq '.[${JSON.stringify(list)}]'.`
  return new Refusal('Data validation', `the record lacks the key field ${quoted}. ${fix}`)
}

function isListOfKeyed(value: Json | undefined, field: string): boolean {
  return Array.isArray(value) && isObject(value[0]) && Object.hasOwn(value[0], field)
}

const TICKS_PER_MS = 1024

export interface KeySource {
  next(): string
}

/** For a gate whose messages all bring their keys. */
export const NO_KEYS: KeySource = {
  next() {
    throw new Error('No key is to be made here')
  },
}

/** Makes keys for keyless streams. They sort by time, and no other process makes the same. */
export class KeyMaker implements KeySource {
  readonly #clock: Clock
  readonly #maker = randomBytes(6).toString('hex')
  #lastTick = 0

  constructor(clock: Clock) {
    this.#clock = clock
  }

  next(): string {
    this.#lastTick = Math.max(this.#lastTick + 1, Math.floor(this.#clock.nowMs()) * TICKS_PER_MS)
    return madeKey(this.#lastTick, this.#maker)
  }
}

/** The key of a message that another program wrote to a keyless stream. It is the same at every reading. */
export function keyFromPlace({ timeMs, partition = 0, offset = 0 }: LoggedMessage): string {
  return madeKey(Math.max(0, timeMs) * TICKS_PER_MS, `${partition}-${offset.toString(16).padStart(12, '0')}`)
}

function madeKey(tick: number, maker: string): string {
  return `{"_id":"${tick.toString(16).padStart(14, '0')}-${maker}"}`
}
