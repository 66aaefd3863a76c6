import { doubleQuote as quote } from '../../model/double-quote.ts'
import { SCAN_ROWS } from '../audit.ts'
import type { Step } from '../sql/dialect.ts'
import { printedJson, type Reading, type Selected, type Selection } from '../sql/reading.ts'
import type { Column, Table } from '../sql/table.ts'
import { namesSql } from '../sql/upsert-sql.ts'
import type { File } from './file.ts'
import { sameKeySql, stampSql, valueSql } from './statements.ts'
import { boundValues } from './values.ts'

export class SqliteReading implements Reading {
  readonly #file: File

  constructor(file: File) {
    this.#file = file
  }

  /** Each page is a transaction of its own, so that the delivery is not kept from writing. */
  async *scan(table: Table, key: readonly Column[], selection: Selection): AsyncGenerator<Selected[]> {
    const names = namesSql(key)
    const literals = key.map(({ name }) => `quote(${quote(name)})`).join(` || ',' || `)
    const hasKey = key.map(({ name }) => `${quote(name)} IS NOT NULL`).join(' AND ')
    for (let after = ''; ; ) {
      const sql = `SELECT ${literals}, ${selectionSql(selection)} FROM ${table.sql} AS t
        WHERE ${hasKey} ${after} ORDER BY ${names} LIMIT ${SCAN_ROWS}`
      const rows = (await this.#file.read(() => this.#file.all(sql))) ?? []
      if (rows.length > 0) yield rows.map((row) => selectedOf(row.slice(1), selection))
      if (rows.length < SCAN_ROWS) return
      after = `AND (${names}) > (${rows.at(-1)?.[0]})`
    }
  }

  async select(table: Table, step: Step, selection: Selection): Promise<Map<number, Selected>> {
    const sql = `SELECT ${selectionSql(selection)} FROM ${table.sql} AS t WHERE ${sameKeySql(step.plan)}`
    const found = await this.#each(sql, step)
    return new Map(found.map(([at, row]) => [at, selectedOf(row, selection)]))
  }

  /** Its affinity may have turned a number into a float, or a text into a number. */
  respells({ kind }: Column): boolean {
    return kind === 'decimal' || kind === 'any' || kind === 'json'
  }

  async holding(table: Table, step: Step): Promise<number[]> {
    const { plan } = step
    const column = plan.columns.at(-1) as Column
    const holds = `t.${quote(column.name)} = ${valueSql(plan, column)} COLLATE BINARY`
    const found = await this.#each(
      `SELECT 1 FROM ${table.sql} AS t WHERE ${sameKeySql(plan)} AND ${holds}`,
      step,
    )
    return found.map(([at]) => at)
  }

  async #each(sql: string, { plan, rows }: Step): Promise<[at: number, row: unknown[]][]> {
    const found = await this.#file.read(() =>
      rows.flatMap((row, at) =>
        this.#file.all(sql, ...boundValues(plan, row)).map((stored): [number, unknown[]] => [at, stored]),
      ),
    )
    return found ?? []
  }
}

function selectionSql({ columns, stamped }: Selection): string {
  return `${stampSql(stamped)}, ${namesSql(columns)}`
}

function selectedOf([stamp, ...values]: readonly unknown[], { columns }: Selection): Selected {
  return { stamp: String(stamp), values: columns.map((column, at) => jsonOf(values[at], column)) }
}

/** Any column may hold any type, and a key is found again only by the type that it has. */
function jsonOf(value: unknown, column: Column): string {
  if (value === null) return 'null'
  if (value instanceof Uint8Array) return JSON.stringify(`x'${Buffer.from(value).toString('hex')}'`)
  if (column.kind === 'json') return printedJson(String(value), column)
  if (typeof value === 'string') return JSON.stringify(value)
  return printedJson(String(value), column.kind === 'boolean' ? column : { ...column, kind: 'decimal' })
}
