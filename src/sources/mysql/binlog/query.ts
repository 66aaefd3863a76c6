import { Bytes } from './bytes.ts'
import type { Charsets } from './charsets.ts'
import { inflate } from './compression.ts'
import { EVENT, type LogEvent } from './events.ts'
import type { Statement } from './statements.ts'

const STATUS = { flags: 0, sqlMode: 1, autoIncrement: 3, charset: 4, catalog: 6 }
const SQL_MODE = { ansiQuotes: 1 << 2, noBackslashEscapes: 1 << 20 }
const LOAD_HEADER_BYTES = 13

/** An event that holds a statement, still in the character set of its client. */
export interface Query {
  readonly schema: string
  readonly status: Buffer
  readonly text: Buffer
}

export function holdsQuery({ type }: LogEvent): boolean {
  return type === EVENT.query || type === EVENT.compressedQuery || type === EVENT.loadQuery
}

export function readQuery({ type, body }: LogEvent): Query {
  const bytes = new Bytes(body, 8)
  const schemaLength = bytes.uint(1)
  bytes.skip(2)
  const statusLength = bytes.uint(2)
  if (type === EVENT.loadQuery) bytes.skip(LOAD_HEADER_BYTES)
  const status = bytes.take(statusLength)
  const schema = bytes.text(schemaLength)
  bytes.skip(1)
  return { schema, status, text: type === EVENT.compressedQuery ? inflate(bytes.rest()) : bytes.rest() }
}

export async function statementOf({ schema, status, text }: Query, charsets: Charsets): Promise<Statement> {
  const { sqlMode, collation } = settingsOf(new Bytes(status))
  const decode = await charsets.decoder(collation ? await charsets.nameOf(collation) : 'utf8')
  return {
    sql: decode(text, 0, text.length),
    schema,
    ansiQuotes: (sqlMode & SQL_MODE.ansiQuotes) !== 0,
    backslashEscapes: (sqlMode & SQL_MODE.noBackslashEscapes) === 0,
  }
}

/** Settings have no common length, but both servers write these first, and the character set last of them. */
function settingsOf(bytes: Bytes): { sqlMode: number; collation?: number } {
  let sqlMode = 0
  while (bytes.hasMore) {
    const code = bytes.uint(1)
    if (code === STATUS.charset) return { sqlMode, collation: bytes.uint(2) }
    if (code === STATUS.sqlMode) sqlMode = bytes.take(8).readUInt32LE(0)
    else if (code === STATUS.flags || code === STATUS.autoIncrement) bytes.skip(4)
    else if (code === STATUS.catalog) bytes.skip(bytes.uint(1))
    else break
  }
  return { sqlMode }
}
