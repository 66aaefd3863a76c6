import type { ByteSource } from '../formats/byte-source.ts'
import { detectLayout, type Layout } from '../formats/csv-layout.ts'
import { CsvTable } from '../formats/csv-table.ts'
import { JsonSplitter } from '../formats/json-splitter.ts'
import { type Beginning, Reader } from '../formats/reader.ts'
import { batchesOf, type Splitter } from '../formats/unreadable.ts'
import type { Upload } from '../formats/upload.ts'
import { MillraceError, type Problem } from '../model/problem.ts'
import { suggest } from '../model/suggest.ts'
import { declaredNames, type NamedColumn, nameColumns } from './column-names.ts'
import type { FoundTypes } from './column-types.ts'
import { KeyNotDeclared } from './refusal.ts'
import { type Entrance, jsonRoute, tableRoute } from './routes.ts'
import { type Lot, lotOf, type Route } from './sending.ts'
import type { Form } from './shape.ts'
import { TableSurvey } from './table-survey.ts'

export interface UploadParts {
  readonly entrance: Entrance
  readonly bytesMax: number
  readonly form: Form | undefined
}

/** Reads one upload for a stream: JSON in one pass, and a table in two if its columns need types. */
export class UploadReader {
  readonly warnings: Problem[] = []
  /** The line that names a table's columns. It is known before the first record. */
  header = ''
  /** Once all is read: it holds nothing but white space: not even a header or an empty array. */
  isBlank = false
  /** Once all is read: what shows that the upload's end is missing. */
  cutShort: string | undefined
  readonly #upload: Upload
  readonly #source: ByteSource
  readonly #parts: UploadParts
  #reader: Reader
  #passes = 1
  #passesDone = 0

  constructor(upload: Upload, source: ByteSource, parts: UploadParts) {
    this.#upload = upload
    this.#source = source
    this.#parts = parts
    this.#reader = this.#newReader()
  }

  /** How many of the upload's bytes have been dealt with. */
  get bytesDone(): number {
    const { size = 0, bytesRead } = this.#source
    return Math.round(size > 0 ? (this.#passesDone * size + bytesRead) / this.#passes : bytesRead)
  }

  /** The records in order. Empty lots come while types are found, so that the caller can give way or stop. */
  lots(): AsyncGenerator<Lot> {
    return this.#read(true)
  }

  /** The records of `lots`, only to be looked at. No type is found or remembered. */
  skim(): AsyncGenerator<Pick<Lot, 'records'>> {
    return this.#read(false)
  }

  async *#read(findsTypes: boolean): AsyncGenerator<Lot> {
    let isEmpty = true
    try {
      const beginning = await this.#reader.begin()
      const isTable = beginning.format === 'csv' || beginning.format === 'tsv'
      for await (const lot of isTable ? this.#table(beginning, findsTypes) : this.#json()) {
        isEmpty &&= lot.records.length === 0
        yield lot
      }
      this.isBlank = isEmpty && beginning.sample.trim() === ''
    } finally {
      await this.#reader.close()
      await this.#source.close()
    }
    const { damage } = this.#reader
    if (damage) this.cutShort = `its gzip data breaks off (${damage})`
    this.#warn(this.#reader.warnings())
    if (isEmpty) this.#warn([{ code: 'no-records', cause: 'there are no records in it.' }])
  }

  #newReader(): Reader {
    return new Reader(this.#upload, this.#source, this.#parts.entrance.stream.csv?.encoding)
  }

  async *#split<Item extends { line: number; text: string }>(
    splitter: Splitter<Item>,
    route: Route<NoInfer<Item>>,
  ): AsyncGenerator<Lot> {
    if (this.#passes === 1) await this.#source.close()
    for await (const records of this.#reader.records(splitter)) yield lotOf(records, route)
  }

  async *#json(): AsyncGenerator<Lot> {
    const { entrance, bytesMax, form } = this.#parts
    const splitter = new JsonSplitter(bytesMax)
    yield* this.#split(splitter, jsonRoute(entrance, this.#upload.name, form))
    if (splitter.endedInList) this.cutShort = 'its array has no closing "]"'
  }

  async *#table(beginning: Beginning, findsTypes: boolean): AsyncGenerator<Lot> {
    const { entrance, bytesMax } = this.#parts
    const { stream, columnTypes } = entrance
    const { name: file } = this.#upload
    const layout = this.#layoutOf(beginning)
    this.header = layout.header.text
    const known = await columnTypes.of(stream.name)
    const named = this.#columnsOf(layout, known)
    const table = new CsvTable(layout, bytesMax)
    const untyped = tableRoute(entrance, file, named, known)
    if (!findsTypes) return yield* this.#split(table, untyped)
    const survey = new TableSurvey(named, stream, layout.separator)
    if (beginning.isWhole || named.every(({ name }) => stream.fields.has(name) || known.has(name))) {
      for (const rows of batchesOf(table, beginning.sample, beginning.isWhole)) survey.add(rows)
    } else for await (const _ of this.#surveyWhole(survey, table)) yield lotOf([], untyped)
    const { columns, types, warnings } = survey.findings(known)
    this.#warn(warnings)
    const allTypes = types.size > 0 ? await columnTypes.remember(stream.name, types) : known
    yield* this.#split(new CsvTable(layout, bytesMax), tableRoute(entrance, file, columns, allTypes))
  }

  async *#surveyWhole(survey: TableSurvey, table: CsvTable): AsyncGenerator<void> {
    this.#passes = 2
    for await (const rows of this.#reader.records(table)) yield survey.add(rows)
    this.#passesDone = 1
    this.#reader = this.#newReader()
  }

  #layoutOf({ format, sample, isWhole }: Beginning): Layout {
    const { name, key, keyless, csv } = this.#parts.entrance.stream
    if (this.#parts.form === 'changes') {
      const cause = 'a table holds rows, not change events.'
      throw this.#failure({ code: 'rows-only', cause, fix: 'Leave out --as changes, or send NDJSON.' })
    }
    if (key.length === 0 && !keyless) throw this.#failure(new KeyNotDeclared(name).problem)
    const layout = detectLayout(sample, isWhole, { ...csv, tabsFirst: format === 'tsv', expected: key })
    if (!layout) {
      const fix = `Begin the file with the columns' names, or correct streams.${name}.csv.headerLine.`
      throw this.#failure({
        code: 'no-header',
        cause: 'no header was found in the beginning of the file.',
        fix,
      })
    }
    if (layout.doubtful) {
      const cause = `line ${layout.header.line} was taken for the header, though it may not be one.`
      this.#warn([
        {
          code: 'guessed-header',
          cause,
          fix: `If that is wrong, add a header, or set streams.${name}.csv.headerLine.`,
        },
      ])
    }
    return layout
  }

  #columnsOf({ header }: Layout, known: FoundTypes): NamedColumn[] {
    const { stream } = this.#parts.entrance
    const [columns, warnings] = nameColumns(header.cells, [...declaredNames(stream), ...known.keys()])
    const names = columns.map(({ name }) => name)
    const missing = stream.key.find((field) => !names.includes(field))
    if (missing !== undefined) {
      const cause = `the header, on line ${header.line}, has no column for the key field ${JSON.stringify(missing)}.`
      const fix = `Add the column, or correct streams.${stream.name}.key. ${suggest(missing, names.slice(0, 50))}`
      throw this.#failure({ code: 'no-key-column', cause, fix })
    }
    this.#warn(warnings)
    return columns
  }

  #warn(warnings: readonly Problem[]): void {
    for (const warning of warnings) this.warnings.push({ ...warning, place: this.#upload.name })
  }

  #failure(problem: Problem): MillraceError {
    return new MillraceError('usage', { ...problem, place: this.#upload.name })
  }
}
