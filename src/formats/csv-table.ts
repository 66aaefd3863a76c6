import { isBlank, type Layout } from './csv-layout.ts'
import { type CsvRow, CsvSplitter } from './csv-splitter.ts'
import type { Splitter, Unreadable } from './unreadable.ts'

export interface TableRow {
  readonly line: number
  readonly text: string
  /** One for each cell of the header. Null where the cell is empty or missing. */
  readonly cells: readonly (string | null)[]
}

/** A comment, a code fence or a sentence, such as the "(5 rows)" of a database's client. */
const NOTE = /^\s*(?:#|```)|\S\s+\S/
const TOTAL = /^\s*(?:(?:grand |sub)?totals?|sum|summe|gesamt|totale|totaal):?\s*$/i

/** A row that ends early is filled up, so a little text under a wide header makes many cells. */
const BATCH = { rowsMax: 4096, cellsMax: 2 ** 17 }

/** The rows below the header, without what spreadsheets put around them. */
export class CsvTable implements Splitter<TableRow> {
  readonly #splitter: CsvSplitter
  readonly #layout: Layout
  /** The spaces around a column's name are taken to be around its cells too. */
  readonly #padding: readonly { readonly start: boolean; readonly end: boolean }[]
  /** A row that sums the table up, if no other follows. */
  #maybeTotal: CsvRow | undefined

  constructor(layout: Layout, bytesMax: number) {
    const batchRows = Math.min(BATCH.rowsMax, Math.ceil(BATCH.cellsMax / layout.header.cells.length))
    this.#splitter = new CsvSplitter(layout.separator, bytesMax, batchRows)
    this.#layout = layout
    this.#padding = layout.header.cells.map((name) => ({ start: /^\s/.test(name), end: /\s$/.test(name) }))
  }

  get line(): number {
    return this.#splitter.line
  }

  get hasMore(): boolean {
    return this.#splitter.hasMore
  }

  push(text: string): (TableRow | Unreadable)[] {
    return this.#tidy(this.#splitter.push(text))
  }

  end(): (TableRow | Unreadable)[] {
    const rows = this.#tidy(this.#splitter.end())
    if (!this.#maybeTotal || this.hasMore) return rows
    const { line, text } = this.#maybeTotal
    const fault = 'the last row looks like a row of totals. Remove it, or move it up if it is a record.'
    return [...rows, { line, text, fault }]
  }

  #tidy(rows: readonly (CsvRow | Unreadable)[]): (TableRow | Unreadable)[] {
    const tidied: (TableRow | Unreadable)[] = []
    for (const row of rows) {
      if (row.line <= this.#layout.header.line || ('cells' in row && this.#isEmpty(row))) continue
      if (this.#maybeTotal) tidied.push(this.#fit(this.#maybeTotal))
      this.#maybeTotal = 'cells' in row && looksLikeTotal(row) ? row : undefined
      if (!this.#maybeTotal) tidied.push('cells' in row ? this.#fit(row) : row)
    }
    return tidied
  }

  /** The header comes again where files were joined. */
  #isEmpty(row: CsvRow): boolean {
    const { header } = this.#layout
    const repeatsHeader = row.text === header.text || row.text === `\ufeff${header.text}`
    return isBlank(row) || (repeatsHeader && header.cells.length > 1)
  }

  #fit(row: CsvRow): TableRow | Unreadable {
    const { line, text, cells } = row
    const columns = this.#padding.length
    if (
      cells.length > columns &&
      (cells.length > this.#layout.width || cells.slice(columns).join('').trim())
    ) {
      const cause = `the row has ${cells.length} cells, but the header has ${columns}.`
      const fix = `Put quotes around a cell that holds ${JSON.stringify(this.#layout.separator)}.`
      return { line, text, fault: `${cause} ${fix}` }
    }
    if (cells.length === 1 && columns > 1 && NOTE.test(text)) {
      return { line, text, fault: `this looks like a note, not a row of ${columns} cells. Remove it.` }
    }
    return { line, text, cells: this.#cellsOf(row) }
  }

  #cellsOf({ cells, quoted }: CsvRow): (string | null)[] {
    // A program that quotes every cell has no other way to write null.
    const quotesAll = isAllQuoted(quoted) && isAllQuoted(this.#layout.header.quoted)
    return this.#padding.map(({ start, end }, index) => {
      let cell = cells[index] ?? ''
      if (quoted[index]) return cell === '' && quotesAll ? null : cell
      if (start) cell = cell.trimStart()
      if (end) cell = cell.trimEnd()
      return cell === '' ? null : cell
    })
  }
}

function isAllQuoted(quoted: readonly boolean[]): boolean {
  return quoted.length > 0 && !quoted.includes(false)
}

/** The word, then nothing but numbers and empty cells. */
function looksLikeTotal({ cells }: CsvRow): boolean {
  return cells.length > 1 && TOTAL.test(cells[0] ?? '') && !/\p{L}/u.test(cells.slice(1).join(''))
}
