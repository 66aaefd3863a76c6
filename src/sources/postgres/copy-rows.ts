// Turns the rows of a COPY in text format into JSON. This is where a snapshot spends its time, so plain values go from
// bytes to bytes, and strings are made only once for the whole chunk. All others take the log's way, through `toJson`.

import { Label, Lines } from './lines.ts'
import { BOOLEAN, DECIMAL, INTEGER, TEXT, TIMESTAMP, type ValueType } from './values.ts'

const TAB = 0x09
const NEWLINE = 0x0a
const SPACE = 0x20
const QUOTE = 0x22
const PLUS = 0x2b
const DASH = 0x2d
const ZERO = 0x30
const NINE = 0x39
const BACKSLASH = 0x5c
const LETTER_N = 0x4e
const LETTER_T = 0x54
const LETTER_TRUE = 0x74

const NULL = Buffer.from('null')
const TRUE = Buffer.from('true')
const FALSE = Buffer.from('false')
const TIME_END = Buffer.from('.000000Z"')
const DATE_LENGTH = '2026-03-04'.length
const SECONDS_LENGTH = '2026-03-04 09:30:00'.length
/** No plain value grows by more than this. */
const GROWTH_MAX = 12

const ESCAPED: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }

export interface CopyColumn {
  readonly name: string
  readonly type: ValueType
}

/** The server's text of a value that is not null. */
export function unescaped(field: string): string {
  return field.replace(/\\(.)/g, (_, letter: string) => ESCAPED[letter] ?? letter)
}

export class CopyRows {
  readonly #types: readonly ValueType[]
  readonly #keyPlaces: readonly number[]
  readonly #labels: readonly Label[]
  readonly #keyLabels: readonly Label[]
  readonly #overhead: number
  readonly #records: Lines
  readonly #keys = new Lines(0)
  /** Where each value of the latest record begins and ends. */
  readonly #starts: Int32Array
  readonly #ends: Int32Array

  /** @param lengthExpected Of all records. */
  constructor(columns: readonly CopyColumn[], key: readonly string[], lengthExpected = 0) {
    this.#records = new Lines(lengthExpected)
    const names = columns.map(({ name }) => name)
    this.#types = columns.map(({ type }) => type)
    this.#keyPlaces = key.map((name) => names.indexOf(name))
    this.#labels = labelsOf(names).map((label) => new Label(label))
    this.#keyLabels = labelsOf(key).map((label) => new Label(label))
    this.#overhead = this.#labels.reduce((sum, label) => sum + label.length + GROWTH_MAX, 2)
    this.#starts = new Int32Array(columns.length)
    this.#ends = new Int32Array(columns.length)
  }

  /** Of all records, in bytes. */
  get length(): number {
    return this.#records.length
  }

  /** @param row With its line end. */
  add(row: Buffer): void {
    const room = row.length + this.#overhead
    let to = this.#records.length
    let out = this.#records.reserve(to, room)
    let at = 0
    for (let column = 0; column < this.#types.length; column++, at++) {
      to = this.#records.label(this.#labels[column] as Label, to)
      const type = this.#types[column] as ValueType
      const start = at
      const valueStart = to
      if (type === TEXT || type === TIMESTAMP) out[to++] = QUOTE
      let byte = row[at] as number
      for (; byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH; byte = row[++at] as number)
        out[to++] = byte
      if (byte === TAB || byte === NEWLINE) to = finishPlain(type, out, valueStart, to)
      else if (at === start && byte === BACKSLASH && row[at + 1] === LETTER_N) {
        to = put(NULL, out, valueStart)
        at += 2
      } else {
        while (at < row.length && row[at] !== TAB && row[at] !== NEWLINE) at++
        to = -1
      }
      if (to === -1) {
        const json = type.toJson(unescaped(row.toString('utf8', start, at)))
        out = this.#records.reserve(valueStart, Buffer.byteLength(json) + room)
        to = valueStart + out.write(json, valueStart)
      }
      this.#starts[column] = valueStart
      this.#ends[column] = to
    }
    this.#addKey(out, to - this.#records.length)
    this.#records.endLine(to)
  }

  finish(): { keys: string[]; records: string[] } {
    return { keys: this.#keys.texts(), records: this.#records.texts() }
  }

  #addKey(record: Buffer, recordLength: number): void {
    let to = this.#keys.length
    const out = this.#keys.reserve(to, recordLength + 2)
    for (let field = 0; field < this.#keyPlaces.length; field++) {
      to = this.#keys.label(this.#keyLabels[field] as Label, to)
      const column = this.#keyPlaces[field] as number
      const end = this.#ends[column] as number
      for (let at = this.#starts[column] as number; at < end; at++) out[to++] = record[at] as number
    }
    this.#keys.endLine(to)
  }
}

/** What stands before each value of an object with these fields. */
export function labelsOf(names: readonly string[]): string[] {
  return names.map((name, at) => `${at === 0 ? '{' : ','}${JSON.stringify(name)}:`)
}

function put(bytes: Buffer, out: Buffer, to: number): number {
  for (let at = 0; at < bytes.length; at++) out[to + at] = bytes[at] as number
  return to + bytes.length
}

/** Makes JSON of a value that was copied as it came. Gives its end, or -1 if it needs `toJson`. */
function finishPlain(type: ValueType, out: Buffer, start: number, end: number): number {
  if (type === INTEGER) return end
  if (type === TEXT) {
    out[end] = QUOTE
    return end + 1
  }
  if (type === BOOLEAN) return put(out[start] === LETTER_TRUE ? TRUE : FALSE, out, start)
  // NaN, the infinities and times BC end in a letter.
  if ((out[end - 1] as number) > NINE) return -1
  if (type === DECIMAL) return end
  return type === TIMESTAMP ? finishTime(out, start + 1, end) : -1
}

function finishTime(out: Buffer, start: number, end: number): number {
  if (out[start + 4] !== DASH) return -1
  out[start + DATE_LENGTH] = LETTER_T
  const digitsEnd = out[end - 3] === PLUS && out[end - 1] === ZERO ? end - 3 : end
  const fractionStart = start + SECONDS_LENGTH
  for (let at = digitsEnd - fractionStart; at < TIME_END.length; at++)
    out[fractionStart + at] = TIME_END[at] as number
  return fractionStart + TIME_END.length
}
