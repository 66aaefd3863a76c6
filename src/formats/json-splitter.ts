import type { Json } from '../model/json.ts'
import { messageOf } from '../model/problem.ts'
import { JsonScanner } from './json-scanner.ts'
import { isLarger, oversize, type Splitter, type Unreadable } from './unreadable.ts'

export interface JsonRecord {
  readonly line: number
  readonly text: string
  /** From `JSON.parse`: only `text` has the exact digits of long numbers. */
  readonly value: Json
}

/** A record whose end is yet to be found. */
interface OpenRecord {
  readonly scanner: JsonScanner
  readonly indent: number
  /** Stops growing once it has passed the limit. */
  text: string
}

/** White space, commas, the mark of a JSON text sequence, a byte-order mark and DOS's end of file. */
const BETWEEN_RECORDS = new Set([...' \t,\x1e\ufeff\x1a'])
const SIGNIFICANT = /\S/g

export function parseRecord(line: number, text: string, bytesMax: number): JsonRecord | Unreadable {
  if (isLarger(text, bytesMax)) return oversize(line, text, bytesMax)
  try {
    return { line, text, value: JSON.parse(text) }
  } catch (error) {
    return {
      line,
      text,
      fault: `this is not valid JSON (${messageOf(error).replace(/\s+/g, ' ')}). Correct it and send it again.`,
    }
  }
}

/** Reads values one after another, on a line each or not, and takes top-level arrays apart. */
export class JsonSplitter implements Splitter<JsonRecord> {
  line = 1
  /** After `end`: whether the text stopped inside a top-level array. */
  endedInList = false
  readonly #bytesMax: number
  #records: (JsonRecord | Unreadable)[] = []
  #open: OpenRecord | undefined
  #inList = false
  #hasBegun = false
  /** A bracket at the end of the text so far, of which it is too early to say whether it opens a list. */
  #undecided = ''
  #indent = 0
  #atLineStart = true
  /** Text before this line has been scanned once, in vain. Being wary of it keeps the work linear. */
  #waryUntilLine = 0

  constructor(bytesMax: number) {
    this.#bytesMax = bytesMax
  }

  push(text: string): (JsonRecord | Unreadable)[] {
    const joined = this.#undecided + (text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text)
    // More white space decides nothing, and reading all of it again would take quadratic time.
    const waits = this.#undecided !== '' && joined.length < this.#bytesMax && text.trim() === ''
    this.#undecided = waits ? joined : ''
    if (!waits) this.#read(joined)
    return this.#handOver()
  }

  end(): (JsonRecord | Unreadable)[] {
    const wasCutShort = this.#open !== undefined
    while (this.#open) this.#close(this.#open)
    this.endedInList = this.#undecided !== '' || this.#inList
    if (this.#undecided !== '' || (this.#inList && !wasCutShort)) {
      const fault = 'the array has no closing "]", so the file may be cut short. Check that it is complete.'
      this.#records.push({ line: this.line, text: '', fault })
    }
    return this.#handOver()
  }

  #handOver(): (JsonRecord | Unreadable)[] {
    const records = this.#records
    this.#records = []
    return records
  }

  #read(text: string): void {
    let at = 0
    while (at < text.length) at = this.#open ? this.#continue(this.#open, text, at) : this.#between(text, at)
  }

  #between(text: string, at: number): number {
    const character = text.charAt(at)
    if (character === '{') return this.#takeLine(text, at) ?? this.#begin(at)
    if (character === '\n') {
      this.line++
      this.#indent = 0
      this.#atLineStart = true
    } else if (BETWEEN_RECORDS.has(character)) {
      if (this.#atLineStart) this.#indent++
    } else if (character === '[' && !this.#inList) return this.#bracket(text, at)
    else if (character === ']' && this.#inList) this.#inList = false
    else return this.#begin(at)
    return at + 1
  }

  /** The usual case, a whole object on a line of its own, needs no scan. */
  #takeLine(text: string, at: number): number | undefined {
    if (!this.#atLineStart) return undefined
    const end = text.indexOf('\n', at)
    if (end === -1 || text.charAt(end - 1) !== '}') return undefined
    const record = parseRecord(this.line, text.slice(at, end), this.#bytesMax)
    if ('fault' in record) return undefined
    this.#records.push(record)
    this.#hasBegun = true
    return end
  }

  /** After the first record, only an array of objects is a list. Any other is one bad record. */
  #bracket(text: string, at: number): number {
    if (this.line <= this.#waryUntilLine) return this.#begin(at)
    SIGNIFICANT.lastIndex = at + 1
    const next = this.#hasBegun ? SIGNIFICANT.exec(text)?.[0] : '{'
    if (next === undefined && text.length - at < this.#bytesMax) {
      this.#undecided = text.slice(at)
      return text.length
    }
    if (next !== '{') return this.#begin(at)
    this.#inList = true
    this.#atLineStart = false
    return at + 1
  }

  #begin(at: number): number {
    const setting = { indent: this.#indent, inList: this.#inList, wary: this.line < this.#waryUntilLine }
    this.#open = { scanner: new JsonScanner(setting), indent: this.#indent, text: '' }
    this.#hasBegun = true
    return at
  }

  #continue(open: OpenRecord, text: string, at: number): number {
    const found = open.scanner.scan(text, at)
    const end = found === -1 ? text.length : found
    if (open.text.length <= this.#bytesMax) open.text += text.slice(at, end)
    if (found !== -1) this.#close(open)
    return end
  }

  #close({ scanner, indent, text }: OpenRecord): void {
    this.#open = undefined
    const isWhole = text.length <= this.#bytesMax
    const record = parseRecord(this.line, isWhole ? text.trimEnd() : text, this.#bytesMax)
    const lastLine = this.line + scanner.lines
    if ('fault' in record && scanner.crossedMargin && isWhole && !isLarger(text, this.#bytesMax)) {
      // The record was cut short, and what seemed to continue it were the next records.
      this.#waryUntilLine = lastLine
      this.#indent = indent
      this.#read(text)
      return
    }
    this.#records.push(record)
    this.line = lastLine
    this.#atLineStart = scanner.indent >= 0
    this.#indent = this.#atLineStart ? scanner.indent : indent
  }
}
