import { z } from 'zod'
import { isObject, type Json } from '../../../model/json.ts'
import { breathe } from '../../../runtime/breathe.ts'
import type { Table } from '../../../tables/catalog/table.ts'
import { isBinary } from '../../../tables/records/cells.ts'
import { checkInsertSize, type Values } from '../../../tables/records/intake.ts'
import { action } from '../action.ts'
import { binaryFormat, cellsOf, columnsOf, type Format, pageText, RowWriter } from '../format.ts'
import { badParams, choice, list, placeFields, requireDistinct } from '../params.ts'

/** The reply shows so many of the new records. */
const SHOWN_MAX = 1000

const insertFields = {
  ...placeFields,
  tableName: z.string(),
  dataFormat: choice(['objects', 'arrays', 'autoDetect']).default('autoDetect'),
  fieldNames: list(z.string()).optional(),
  binaryFormat: binaryFormat.optional(),
  sourceData: z.custom<Json[]>(Array.isArray, { error: 'expected a list of records' }),
  topic: z.string().optional(),
}

type Params = z.output<z.ZodObject<typeof insertFields>>

const insertRecords = action(insertFields, async (params, { engine, session, format }) => {
  const { catalog, intake, reader } = engine
  const target = catalog.get(params.tableName)
  // Options that are wrong must be refused before anything is stored.
  new RowWriter(columnsOf(target), format)
  checkInsertSize(params.sourceData.length)
  const records: Values[] = []
  for (const [at, record] of params.sourceData.entries()) {
    const place = `params.sourceData.${at}`
    const bytesAs = params.binaryFormat ?? session.defaultBinaryFormat
    const entries = entriesOf(record, params, place)
    requireDistinct(
      entries.map(([name]) => name),
      place,
    )
    records.push(withBytes(entries, target, bytesAs, place))
    await breathe()
  }
  const ids = await intake.insert(target.name, records, params.topic)
  const table = engine.catalog.byId(target.id)
  const range = { afterId: (ids[0] ?? 1) - 1, recordsMax: Math.min(ids.length, SHOWN_MAX) }
  const rows = table ? reader.page(table, range).map((record) => cellsOf(table, record)) : []
  const page = { columns: columnsOf(table ?? target), rows, more: rows.length < ids.length }
  return pageText(page, format, { totalRecordCount: ids.length })
})

export const insertActions = { insertRecords }

function entriesOf(record: Json, { dataFormat, fieldNames }: Params, place: string): [string, Json][] {
  if (isObject(record) && dataFormat !== 'arrays') return Object.entries(record)
  if (!Array.isArray(record) || dataFormat === 'objects')
    throw badParams(
      `${place}: expected ${dataFormat === 'arrays' ? 'a list' : 'an object'}.`,
      'Check dataFormat.',
    )
  if (record.length === fieldNames?.length) return fieldNames.map((name, at) => [name, record[at] as Json])
  const cause = `${place} has ${record.length} values, and params.fieldNames has ${fieldNames?.length ?? 'no'} names.`
  throw badParams(cause, 'Give one name for each value.')
}

function withBytes(
  entries: [string, Json][],
  table: Table,
  format: Format['binaryFormat'],
  place: string,
): Values {
  // The tables read base64 themselves.
  if (format === 'base64') return entries
  return entries.map(([name, value]) => {
    const field = table.field(name)
    if (!field || !isBinary(field) || value === null) return [name, value]
    const bytes = format === 'hex' ? fromHex(value) : fromList(value)
    if (!bytes)
      throw badParams(`${place}.${name} is not written as ${format}.`, 'Say how, in params.binaryFormat.')
    return [name, bytes]
  })
}

function fromHex(value: Json): Buffer | undefined {
  const isHex = typeof value === 'string' && value.length % 2 === 0 && !/[^\da-f]/i.test(value)
  return isHex ? Buffer.from(value, 'hex') : undefined
}

function fromList(value: Json): Buffer | undefined {
  const isByte = (item: Json): item is number => typeof item === 'number' && (item & 0xff) === item
  return Array.isArray(value) && value.every(isByte) ? Buffer.from(value) : undefined
}
