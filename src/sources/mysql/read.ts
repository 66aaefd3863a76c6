import type { TypeCast } from 'mysql2'
import { MillraceError, unreachable } from '../../model/problem.ts'
import type { Chunk, ChunkRequest, Subject } from '../capture/database.ts'
import { stringText } from '../capture/string-text.ts'
import { columnsOf, type Definition, keysOf, whileDefined } from './columns.ts'
import { afterBounds, boundExpression, boundLiteral, type KeyColumn, orderOf, reference } from './keyset.ts'
import type { Link } from './session.ts'
import { idOf, qualified } from './sql.ts'
import * as values from './values.ts'

type Rows = Omit<Chunk, 'asOf'>

interface Cursor {
  /** The declared types of the key. With others the order may differ, so the table is read from its start. */
  readonly types: string
  /** The key of the last row, as SQL. */
  readonly bounds: readonly string[]
}

interface Selection {
  readonly expression: string
  write(value: never): string
}

/** A table that is gone has no rows. */
export async function readRows(link: Link, table: Subject, request: ChunkRequest): Promise<Rows> {
  const rows = await whileDefined(link, table, async () => {
    const columns = ((await columnsOf(link, [table])).get(idOf(table)) ?? []).filter(({ name }) =>
      table.takes(name),
    )
    return select(link, table, columns, await keyOf(link, table, columns), request)
  })
  return rows ?? { keys: [], records: [], next: undefined }
}

async function keyOf(link: Link, table: Subject, columns: readonly Definition[]): Promise<KeyColumn[]> {
  const parts = (await keysOf(link, [table])).get(idOf(table)) ?? []
  if (parts.map(({ name }) => name).join('\0') !== table.key.join('\0')) {
    throw new MillraceError('unavailable', {
      code: 'key-changed',
      cause: `the primary key of ${qualified(table)} has changed while it was being read.`,
    })
  }
  return parts.map((part) => ({ ...(columns.find(({ name }) => name === part.name) as Definition), ...part }))
}

async function select(
  link: Link,
  table: Subject,
  columns: readonly Definition[],
  key: readonly KeyColumn[],
  { after, rowsMax, lengthMax }: ChunkRequest,
): Promise<Rows> {
  const types = key.map(({ declared }) => declared).join()
  const stored: Cursor | undefined = after === undefined ? undefined : JSON.parse(after)
  const cursor = stored?.types === types ? stored : undefined

  const selections = columns.map((column) => selectionOf(column, table.key.includes(column.name)))
  const expressions = selections.map(({ expression }) => expression)
  const keyFields = key.map(({ name }) => ({ name, at: columns.findIndex((column) => column.name === name) }))
  const boundPlaces = key.map((column, part) => {
    const expression = boundExpression(column)
    return expression ? expressions.push(expression) - 1 : (keyFields[part]?.at as number)
  })
  const writeKey = values.objectWriter(keyFields)
  const writeRecord = values.objectWriter(columns.map(({ name }, at) => ({ name, at })))

  // Under other names, as the driver refuses a column called `__proto__`.
  const sql = `SELECT ${expressions.map((expression, at) => `${expression} AS c${at}`).join(', ')}
    FROM ${qualified(table)} AS t FORCE INDEX (PRIMARY) ${cursor ? `WHERE ${afterBounds(key, cursor.bounds)}` : ''}
    ORDER BY ${orderOf(key)} LIMIT ${rowsMax}`
  const keys: string[] = []
  const records: string[] = []
  const texts: string[] = []
  let length = 0
  let last: unknown[] = []
  const query = columns.some(({ kind }) => kind === 'opaque') ? { sql, typeCast: keepOpaque } : { sql }
  await link.each<unknown[]>(query, (row) => {
    if (length > lengthMax) return
    for (let at = 0; at < selections.length; at++) {
      texts[at] = row[at] === null ? 'null' : (selections[at] as Selection).write(row[at] as never)
    }
    const record = writeRecord(texts)
    keys.push(writeKey(texts))
    records.push(record)
    length += record.length
    last = row
  })
  if (keys.length < rowsMax && length <= lengthMax) return { keys, records, next: undefined }
  const bounds = key.map((column, part) => boundLiteral(column, last[boundPlaces[part] as number]))
  return { keys, records, next: JSON.stringify({ types, bounds } satisfies Cursor) }
}

/** The driver would take geometries and vectors apart. */
const keepOpaque: TypeCast = (field, next) =>
  field.type === 'GEOMETRY' || field.type === 'VECTOR' ? field.buffer() : next()

function selectionOf(column: Definition, isKey: boolean): Selection {
  const expression = reference(column)
  switch (column.kind) {
    case 'integer':
    case 'decimal':
      return {
        expression: column.declared.includes('zerofill') ? `${expression} + 0` : expression,
        write: String,
      }
    case 'year':
    case 'bit':
      return { expression: `CAST(${expression} AS UNSIGNED)`, write: String }
    // The server prints a FLOAT with six digits, and a DOUBLE(M,D) with D, but a sum in full.
    case 'float':
      return { expression: `${expression} + 0e0`, write: values.floatText }
    case 'double':
      return { expression: `${expression} + 0e0`, write: values.doubleText }
    case 'date':
      return { expression, write: (date: string) => values.dateText(date, isKey) }
    case 'instant':
      return { expression, write: (printed: string) => values.instantText(printed, isKey) }
    case 'json':
      return {
        expression,
        write: column.declared === 'json' ? values.printedJsonText : values.storedJsonText,
      }
    case 'inet6':
      return { expression: `HEX(${expression})`, write: values.inet6Text }
    case 'enum':
    case 'set':
      // With the character set `binary`, labels come as bytes.
      return { expression, write: (label: string | Buffer) => JSON.stringify(label.toString()) }
    case 'time':
    case 'text':
    case 'uuid':
    case 'inet4':
      return { expression, write: stringText }
    case 'binary':
    case 'opaque':
      return { expression, write: (bytes: Buffer | string) => values.binaryText(Buffer.from(bytes)) }
    default:
      return unreachable(column.kind)
  }
}
