import type { Connection as Driver } from 'mysql2'
import type { Connection as Client } from 'mysql2/promise'
import { literal, quote } from '../../connections/mysql/quote.ts'
import { SCAN_ROWS } from '../audit.ts'
import type { Step } from '../sql/dialect.ts'
import { textOf } from '../sql/fit.ts'
import type { Line } from '../sql/line.ts'
import { type Reading, type Selected, type Selection, selectedOf } from '../sql/reading.ts'
import type { Column, Table } from '../sql/table.ts'
import { literalOf } from './literals.ts'
import { failureOf, type Printed, select } from './query.ts'
import { bytesSql, lookUpSql, stampSql } from './statements.ts'

export class MysqlReading implements Reading {
  readonly #line: Line<Client>
  readonly #packetBytesMax: () => number

  /** @param packetBytesMax Asked only once there is a connection. */
  constructor(line: Line<Client>, packetBytesMax: () => number) {
    this.#line = line
    this.#packetBytesMax = packetBytesMax
  }

  /** One statement, whose rows are taken from the socket no faster than they are asked for. */
  async *scan(table: Table, key: readonly Column[], selection: Selection): AsyncGenerator<Selected[]> {
    const hasKey = key.map(({ name }) => `${quote(name)} IS NOT NULL`).join(' AND ')
    const driver = await this.#line.use(
      async (client) => (client as Client & { connection: Driver }).connection,
    )
    const rows = driver.query(`SELECT ${selectionSql(selection)} FROM ${table.sql} WHERE ${hasKey}`).stream()
    // The driver tells the connection that it has ended, and not the stream.
    const abandon = (error: Error): unknown => rows.destroy(error)
    driver.on('error', abandon)
    try {
      let page: Selected[] = []
      for await (const row of rows) {
        if (page.push(selectedOf(row, selection)) < SCAN_ROWS) continue
        yield page
        page = []
      }
      if (page.length > 0) yield page
    } catch (error) {
      throw failureOf(error)
    } finally {
      driver.off('error', abandon)
    }
  }

  async select(table: Table, step: Step, selection: Selection): Promise<Map<number, Selected>> {
    const rows = await this.#lookUp(table, step, () => selectionSql(selection))
    return new Map(rows.map(([at, ...printed]) => [Number(at), selectedOf(printed, selection)]))
  }

  respells({ kind, type }: Column): boolean {
    return kind === 'other' || type.startsWith('char')
  }

  async holding(table: Table, step: Step): Promise<number[]> {
    const column = step.plan.columns.at(-1) as Column
    const rows = await this.#lookUp(table, step, (at) => holdsSql(column, step.rows[at]?.at(-1) as string))
    return rows.filter(([, holds]) => Number(holds) === 1).map(([at]) => Number(at))
  }

  #lookUp(table: Table, step: Step, selected: (at: number) => string): Promise<Printed[]> {
    return this.#line.use(async (client) => {
      const rows: Printed[] = []
      for (const sql of lookUpSql(table, step, selected, this.#packetBytesMax()))
        rows.push(...(await select(client, sql)))
      return rows
    })
  }
}

function selectionSql({ columns, stamped }: Selection): string {
  return [stampSql(stamped), ...columns.map(printedSql)].join(', ')
}

/** As a sum, a number has all its digits and no padding, and a BIT is no longer bytes. */
function printedSql({ name, kind }: Column): string {
  const addend =
    kind === 'single' || kind === 'double' ? ' + 0e0' : kind === 'integer' || kind === 'decimal' ? ' + 0' : ''
  return `CAST(${quote(name)}${addend} AS CHAR)`
}

/** Spells the value as the column does on taking it. */
function holdsSql(column: Column, fitted: string): string {
  const [stored, value] = [quote(column.name), literalOf(fitted, column)]
  if (column.kind === 'text') return `${bytesSql(stored)} = ${bytesSql(`RTRIM(${value})`)}`
  const cast = /^(?:binary|time)\b(?:\(\d+\))?/.exec(column.type)?.[0]
  if (cast) return `${stored} = CAST(${value} AS ${cast})`
  if (!column.type.startsWith('set(')) return `${stored} = ${value}`
  const members = [...new Set(textOf(fitted).toLowerCase().split(','))]
  const found = members.map((member) => `FIND_IN_SET(${literal(member)}, LOWER(${stored})) > 0`)
  return [`BIT_COUNT(${stored} + 0) = ${members.length}`, ...found].join(' AND ')
}
