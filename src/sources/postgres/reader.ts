import pg from 'pg'
import { eachField } from '../../model/json-text.ts'
import type { Chunk, ChunkRequest, Subject } from '../capture/database.ts'
import { Turns } from '../capture/turns.ts'
import { isLoggedSql } from './catalog-sql.ts'
import { type CopyColumn, CopyRows, unescaped } from './copy-rows.ts'
import { unavailable } from './failure.ts'
import { logEnd } from './log-end.ts'
import { oidOf, quote, tableSql } from './names.ts'
import type { Server } from './server.ts'
import type { Session } from './session.ts'

/** A COPY cannot be stopped, so it asks for few rows until their length is known. */
const FIRST_ROWS_MAX = 256
const LOOK_UP_KEYS_MAX = 500

/** Where a chunk begins: after this key, as the server prints it, and with rows of about this length. */
type Cursor = [key: string[], rowLength: number]

interface ReadColumn extends CopyColumn {
  /** For a literal of its type. */
  readonly cast: string
}

/** A table as it is while our transaction keeps it from being altered. */
interface Shape {
  readonly columns: readonly ReadColumn[]
  readonly key: readonly ReadColumn[]
  readonly keySql: string
  readonly selectSql: string
}

// A cast to a domain would fail on an old value that breaks a newer constraint.
const SHAPE = `
  SELECT attname AS name, atttypid::int8 AS "typeOid", relkind = 'p' AS "isPartitioned",
    CASE typtype WHEN 'd' THEN '' ELSE '::' || format_type(atttypid, atttypmod) END AS cast
  FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
  WHERE c.oid = $1 AND c.oid = $2::regclass AND ${isLoggedSql('$3')} ORDER BY attnum`

export class Reader {
  readonly #server: Server
  readonly #session: Session
  readonly #turns = new Turns()

  constructor(server: Server, session: Session) {
    this.#server = server
    this.#session = session
  }

  async read(table: Subject, request: ChunkRequest): Promise<Chunk> {
    if (request.after === undefined) await this.#server.commits.awaitVisible(this.#server.catalog)
    const chunk = await this.#withShape(table, (shape) => this.#readChunk(table, shape, request))
    return { ...chunk, asOf: await logEnd(this.#server.catalog) }
  }

  async lookUp(table: Subject, keys: readonly string[]): Promise<(string | undefined)[]> {
    await this.#server.commits.awaitVisible(this.#server.catalog)
    const found = await this.#withShape(table, async (shape) => {
      const rows = new CopyRows(shape.columns, table.key)
      for (let at = 0; at < keys.length; at += LOOK_UP_KEYS_MAX) {
        const wanted = keys
          .slice(at, at + LOOK_UP_KEYS_MAX)
          .map((key) => tupleSql(shape, keyTexts(shape, key)))
        const sql = `COPY (${shape.selectSql} WHERE (${shape.keySql}) IN (${wanted.join()})) TO STDOUT`
        await this.#session.copy(sql, (row) => rows.add(row))
      }
      return rows.finish()
    })
    const records = new Map(found.keys.map((key, at) => [key, found.records[at]]))
    return keys.map((key) => records.get(key))
  }

  async #readChunk(
    table: Subject,
    shape: Shape,
    { after, rowsMax, lengthMax }: ChunkRequest,
  ): Promise<Omit<Chunk, 'asOf'>> {
    const cursor: Cursor | undefined = after === undefined ? undefined : JSON.parse(after)
    const limit = Math.min(rowsMax, cursor ? Math.floor(lengthMax / cursor[1]) + 1 : FIRST_ROWS_MAX)
    const where = cursor ? `WHERE (${shape.keySql}) > ${tupleSql(shape, cursor[0])}` : ''
    const rows = new CopyRows(shape.columns, table.key, cursor && Math.min(lengthMax, limit * cursor[1]))
    let count = 0
    let lastRow: string | undefined
    await this.#session.copy(
      `COPY (${shape.selectSql} ${where} ORDER BY ${shape.keySql} LIMIT ${limit}) TO STDOUT`,
      (row) => {
        if (lastRow !== undefined) return
        rows.add(row)
        if (++count === limit || rows.length > lengthMax) lastRow = row.toString('utf8', 0, row.length - 1)
      },
    )
    if (lastRow === undefined) return { ...rows.finish(), next: undefined }
    const fields = lastRow.split('\t')
    const key = shape.key.map((column) => unescaped(fields[shape.columns.indexOf(column)] as string))
    return { ...rows.finish(), next: JSON.stringify([key, Math.ceil(rows.length / count)] satisfies Cursor) }
  }

  /** Transactions take turns, as they share a connection. */
  #withShape<T>(table: Subject, work: (shape: Shape) => Promise<T>): Promise<T> {
    return this.#turns.take(async () => {
      try {
        // This takes the lock of any reader. LOCK TABLE would need a privilege on all columns.
        await this.#session.run(`BEGIN READ ONLY; SELECT FROM ONLY ${tableSql(table)} LIMIT 0`)
        return await work(await this.#shapeOf(table))
      } finally {
        await this.#session.run('ROLLBACK').catch(() => {})
      }
    })
  }

  async #shapeOf(table: Subject): Promise<Shape> {
    const { types, capturer } = this.#server
    type Row = { name: string; typeOid: number; cast: string; isPartitioned: boolean }
    const all = await this.#session.select<Row>(SHAPE, oidOf(table), tableSql(table), capturer.publication)
    const taken = all.filter(({ name }) => table.takes(name))
    await types.load(taken.map(({ typeOid }) => typeOid))
    const columns = taken.map(({ name, typeOid, cast }) => ({ name, cast, type: types.get(typeOid) }))
    const key = table.key.flatMap((name) => columns.filter((column) => column.name === name))
    if (key.length < table.key.length)
      throw unavailable(`the table ${tableSql(table)} was replaced, or its key was changed.`)
    const from = `${all[0]?.isPartitioned ? '' : 'ONLY '}${tableSql(table)}`
    return {
      columns,
      key,
      keySql: table.key.map(quote).join(),
      selectSql: `SELECT ${columns.map(({ name }) => quote(name)).join()} FROM ${from}`,
    }
  }
}

function tupleSql({ key }: Shape, texts: readonly string[]): string {
  return `(${key.map(({ cast }, at) => `${pg.escapeLiteral(texts[at] as string)}${cast}`).join()})`
}

function keyTexts({ key }: Shape, keyJson: string): string[] {
  const values: string[] = []
  eachField(keyJson, (_, json) => values.push(json))
  return key.map(({ type }, at) => type.fromJson(values[at] as string))
}
