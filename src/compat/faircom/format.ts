// `responseOptions`: how records are written into a reply.

import { z } from 'zod'
import { stringifyJson } from '../../model/json.ts'
import { suggest } from '../../model/suggest.ts'
import { breathe } from '../../runtime/breathe.ts'
import { foldName, type Table } from '../../tables/catalog/table.ts'
import { bytesOf, type Cell, jsonTextOf } from '../../tables/records/cells.ts'
import type { FieldSpec } from '../../tables/records/fields.ts'
import type { StoredRecord } from '../../tables/records/reader.ts'
import type { Column, Result } from '../../tables/sql/protocol.ts'
import { badParams, choice, list, shape } from './params.ts'

const fieldNames = list(z.string().max(256), 1000).optional()
const noPaths = z.array(z.unknown()).max(0, { error: 'expected none. Select paths with SQL' }).optional()

export const binaryFormat = choice(['hex', 'base64', 'byteArray'])

export const responseOptions = shape({
  dataFormat: choice(['objects', 'arrays']).optional(),
  numberFormat: choice(['number', 'string']).optional(),
  binaryFormat: binaryFormat.optional(),
  variantFormat: choice(['json']).optional(),
  includeFields: fieldNames,
  excludeFields: fieldNames,
  includePaths: noPaths,
  excludePaths: noPaths,
})

export type Format = z.output<typeof responseOptions>

export const DEFAULT_FORMAT: Format = { dataFormat: 'objects', numberFormat: 'number', binaryFormat: 'hex' }

export type Page = Pick<Result, 'columns' | 'rows' | 'more'>

/** Writes rows that have these columns. */
export class RowWriter {
  readonly #format: Format
  readonly #chosen: readonly (Column & { readonly at: number })[]

  /** Throws a `MillraceError` if the format names a field that is not there. */
  constructor(columns: readonly Column[], format: Format) {
    const names = columns.map(({ name }) => name)
    const included = knownNames(format.includeFields, names)
    const excluded = knownNames(format.excludeFields, names)
    this.#format = format
    this.#chosen = columns
      .map((column, at) => ({ ...column, at }))
      .filter(
        ({ name }) => (included.size === 0 || included.has(foldName(name))) && !excluded.has(foldName(name)),
      )
  }

  get fields(): object[] {
    return this.#chosen.map(({ name, field }) => describeField({ ...field, name }))
  }

  textOf(row: readonly Cell[]): string {
    const isObject = this.#format.dataFormat === 'objects'
    const texts = this.#chosen.map(
      ({ name, field, at }) => (isObject ? `${JSON.stringify(name)}:` : '') + this.#cellText(field, row[at]),
    )
    return isObject ? `{${texts}}` : `[${texts}]`
  }

  #cellText(field: FieldSpec, cell: Cell | undefined): string {
    const { binaryFormat, numberFormat } = this.#format
    if (cell instanceof Uint8Array)
      return binaryFormat === 'byteArray' ? `[${cell}]` : `"${bytesOf(field, cell).toString(binaryFormat)}"`
    const text = jsonTextOf(field, cell)
    const holdsJson = field.type === 'json' || field.type === 'variant'
    return numberFormat === 'string' && !holdsJson && /^[-\d]/.test(text) ? `"${text}"` : text
  }
}

/** The result of an action that gives records, as JSON. */
export async function pageText(
  { columns, rows, more }: Page,
  format: Format,
  others: object,
): Promise<string> {
  const writer = new RowWriter(columns, format)
  const texts: string[] = []
  for (const row of rows) {
    texts.push(writer.textOf(row))
    await breathe()
  }
  const { dataFormat, binaryFormat } = format
  const counts = { moreRecords: more, returnedRecordCount: rows.length, ...others }
  return `{"data":[${texts}],${stringifyJson({ dataFormat, binaryFormat, fields: writer.fields, ...counts }).slice(1)}`
}

export function describeField({ name, type, length, nullable = true }: FieldSpec): object {
  return { name, type, length: length ?? null, nullable }
}

export function columnsOf({ fields }: Table): Column[] {
  return fields.map((field) => ({ name: field.name, field }))
}

export function cellsOf({ fields }: Table, { row }: Pick<StoredRecord, 'row'>): Cell[] {
  return fields.map(({ name }) => row.get(name) ?? null)
}

function knownNames(wanted: readonly string[] = [], names: readonly string[]): Set<string> {
  const known = new Set(names.map(foldName))
  const unknown = wanted.find((name) => !known.has(foldName(name)))
  if (unknown === undefined) return new Set(wanted.map(foldName))
  throw badParams(
    `responseOptions: the records have no field ${JSON.stringify(unknown)}.`,
    suggest(unknown, names),
  )
}
