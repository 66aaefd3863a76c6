import { isLarger, oversize, type Splitter, type Unreadable } from './unreadable.ts'

export interface CsvRow {
  readonly line: number
  readonly text: string
  readonly cells: readonly string[]
  /** Which cells were in quotes. Empty if none was. */
  readonly quoted: readonly boolean[]
}

/** A row, or none if its first line opens a quote that nothing closes; and where it ends. */
interface Cut {
  readonly row?: Pick<CsvRow, 'cells' | 'quoted'>
  readonly end: number
}

const LINE_END = /\r\n?|\n/g
const NOTHING_QUOTED: readonly boolean[] = []

/** How far past the size limit a closing quote is sought, to tell an oversize cell from an unclosed one. */
const LOOK_AHEAD = 16 * 2 ** 20

/** A longer unfinished row is tried again only once the text has doubled, which keeps the work linear. */
const PATIENT_LENGTH = 64 * 1024

/**
 * Reads RFC 4180 and what people make of it. csv-parse, the tests' oracle, cannot take its place: after a quote that
 * is never closed it takes all later rows for that cell, or drops them. Here that costs one line, as does an oversize one.
 */
export class CsvSplitter implements Splitter<CsvRow> {
  line = 1
  hasMore = false
  readonly #separator: string
  readonly #bytesMax: number
  readonly #batchRows: number
  #text = ''
  #retryLength = 0
  /** Whether the text begins inside a line that was refused for its size. */
  #skipping = false

  /** @param batchRows The most for one call. The search for a closing quote may have passed millions. */
  constructor(separator: string, bytesMax: number, batchRows = Number.POSITIVE_INFINITY) {
    this.#batchRows = batchRows
    this.#separator = separator
    this.#bytesMax = bytesMax
  }

  push(text: string): (CsvRow | Unreadable)[] {
    const start = this.#skipping ? lineEnd(text, 0) : 0
    if (this.#skipping && start === text.length) return []
    this.#text += this.#skipping ? text.slice(this.#passLineEnd(text, start)) : text
    this.#skipping = false
    return this.#text.length < this.#retryLength ? [] : this.#split(false)
  }

  end(): (CsvRow | Unreadable)[] {
    return this.#split(true)
  }

  #split(isLast: boolean): (CsvRow | Unreadable)[] {
    const text = this.#text
    const rows: (CsvRow | Unreadable)[] = []
    let at = 0
    while (at < text.length && rows.length < this.#batchRows) {
      const givesUp = text.length - at > this.#bytesMax + LOOK_AHEAD
      const cut = this.#cut(text, at, isLast || givesUp)
      if (!cut) break
      rows.push(this.#rowOf(text.slice(at, cut.end), cut))
      this.#skipping = cut.end === text.length && !isLast
      at = this.#skipping ? cut.end : this.#passLineEnd(text, cut.end)
    }
    this.#text = text.slice(at)
    this.hasMore = rows.length === this.#batchRows && this.#text !== ''
    this.#retryLength = !this.hasMore && this.#text.length > PATIENT_LENGTH ? this.#text.length * 2 : 0
    return rows
  }

  #passLineEnd(text: string, at: number): number {
    this.line++
    return at + (text.startsWith('\r\n', at) ? 2 : 1)
  }

  #rowOf(text: string, { row }: Cut): CsvRow | Unreadable {
    const { line } = this
    if (row && row.quoted.length > 0) this.line += text.match(LINE_END)?.length ?? 0
    if (isLarger(text, this.#bytesMax)) return oversize(line, text, this.#bytesMax)
    if (row) return { line, text, cells: row.cells, quoted: row.quoted }
    return {
      line,
      text,
      fault: 'a quote is never closed. Close it, and double any quote inside the cell ("").',
    }
  }

  /** Undefined if more text is needed. */
  #cut(text: string, start: number, isAll: boolean): Cut | undefined {
    const end = lineEnd(text, start)
    if (end === text.length && !isAll) return undefined
    const line = text.slice(start, end)
    if (line.length > this.#bytesMax && countQuotes(line) % 2 === 0) return { end }
    if (!line.includes('"'))
      return { row: { cells: line.split(this.#separator), quoted: NOTHING_QUOTED }, end }
    const cut = cutQuoted(text, start, this.#separator)
    if (cut === 'unclosed') return { end }
    if (cut === 'open') return isAll ? { end } : undefined
    return cut.end < text.length || isAll ? cut : undefined
  }
}

function cutQuoted(text: string, start: number, separator: string): Cut | 'open' | 'unclosed' {
  const cells: string[] = []
  const quoted: boolean[] = []
  let rowEnd = lineEnd(text, start)
  for (let at = start; ; ) {
    const open = skipSpaces(text, at, separator)
    const close = text[open] === '"' ? closingQuote(text, open) : undefined
    if (close === -1) return 'open'
    let end = close === undefined ? at : skipSpaces(text, close + 1, separator)
    const isQuoted = close !== undefined && endsCell(text, end, separator)
    if (isQuoted) {
      cells.push(text.slice(open + 1, close).replaceAll('""', '"'))
      if (end > rowEnd) rowEnd = lineEnd(text, end)
    } else {
      if (end > rowEnd) return 'unclosed'
      // Quotes that do not enclose the whole cell are part of its text.
      while (end < rowEnd && !text.startsWith(separator, end)) end++
      cells.push(text.slice(at, end))
    }
    quoted.push(isQuoted)
    if (end === rowEnd) return { row: { cells, quoted }, end }
    at = end + separator.length
  }
}

function closingQuote(text: string, open: number): number {
  let at = text.indexOf('"', open + 1)
  while (at !== -1 && text[at + 1] === '"') at = text.indexOf('"', at + 2)
  return at
}

function skipSpaces(text: string, start: number, separator: string): number {
  let at = start
  while (separator !== ' ' && text[at] === ' ') at++
  return at
}

function endsCell(text: string, at: number, separator: string): boolean {
  return at === text.length || text[at] === '\n' || text[at] === '\r' || text.startsWith(separator, at)
}

function lineEnd(text: string, start: number): number {
  LINE_END.lastIndex = start
  return LINE_END.exec(text)?.index ?? text.length
}

function countQuotes(text: string): number {
  let count = 0
  for (let at = text.indexOf('"'); at !== -1; at = text.indexOf('"', at + 1)) count++
  return count
}
