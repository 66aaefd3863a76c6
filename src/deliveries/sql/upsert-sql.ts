// The SQL that PostgreSQL and SQLite have in common. The stored row is called `t`.

import { doubleQuote } from '../../model/double-quote.ts'
import type { Plan } from './dialect.ts'
import type { Column } from './table.ts'

export function namesSql(columns: readonly Column[]): string {
  return columns.map(({ name }) => doubleQuote(name)).join(', ')
}

/** @param isNewer The condition under which `excluded` replaces `t`. */
export function onConflictSql({ key, updated }: Plan, isNewer: string): string {
  const assignments = updated.map(({ name }) => `${doubleQuote(name)} = excluded.${doubleQuote(name)}`)
  const action = updated.length > 0 ? `UPDATE SET ${assignments.join(', ')} WHERE ${isNewer}` : 'NOTHING'
  return `ON CONFLICT (${namesSql(key)}) DO ${action}`
}
