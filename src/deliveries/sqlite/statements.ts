// Each statement takes one row, with a numbered parameter for each of the plan's columns.

import { doubleQuote as quote } from '../../model/double-quote.ts'
import { unreachable } from '../../model/problem.ts'
import type { Plan } from '../sql/dialect.ts'
import type { Column, Table } from '../sql/table.ts'
import { namesSql, onConflictSql } from '../sql/upsert-sql.ts'

/** `OR ABORT` overrules a table's `ON CONFLICT REPLACE` or `IGNORE`, either of which would lose a row. */
export function writeSql(table: Table, plan: Plan): string {
  const { verb, columns, updated } = plan
  const values = columns.map((column) => valueSql(plan, column)).join(', ')
  const insert = `INSERT OR ABORT INTO ${table.sql} AS t (${namesSql(columns)}) VALUES (${values})`
  const applies = `${sameKeySql(plan)} AND ${isNewerSql(plan)}`
  switch (verb) {
    case 'append':
      return insert
    case 'upsert':
      return `${insert} ${onConflictSql(plan, isNewerSql(plan))}`
    case 'update': {
      const assignments = updated.map((column) => `${quote(column.name)} = ${valueSql(plan, column)}`)
      return `UPDATE OR ABORT ${table.sql} AS t SET ${assignments.join(', ')} WHERE ${applies}`
    }
    case 'remove':
      return `DELETE FROM ${table.sql} AS t WHERE ${applies}`
    default:
      return unreachable(verb)
  }
}

export function findSql(table: Table, plan: Plan): string {
  const variation = plan.variation ? quote(plan.variation.name) : 'NULL'
  return `SELECT ${variation} FROM ${table.sql} AS t WHERE ${sameKeySql(plan)}`
}

export function stampSql(columns: readonly Column[]): string {
  return ["''", ...columns.map(({ name }) => `quote(t.${quote(name)})`)].join(` || '/' || `)
}

export function valueSql({ columns }: Plan, column: Column): string {
  return `?${columns.indexOf(column) + 1}`
}

export function sameKeySql(plan: Plan): string {
  return plan.key.map((column) => `t.${quote(column.name)} = ${valueSql(plan, column)}`).join(' AND ')
}

function isNewerSql(plan: Plan): string {
  const { variation, winsTies, stamp } = plan
  if (stamp) return `${stampSql(stamp.of)} = ${valueSql(plan, stamp.column)}`
  if (!variation) return '1'
  const stored = `t.${quote(variation.name)}`
  return `(${stored} IS NULL OR compare_variations(${stored}, ${valueSql(plan, variation)}) ${winsTies ? '<=' : '<'} 0)`
}
