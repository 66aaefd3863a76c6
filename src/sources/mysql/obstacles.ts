import { literal, quote } from '../../connections/mysql/quote.ts'
import type { Problem } from '../../model/problem.ts'
import type { Remark, Subject } from '../capture/database.ts'
import { askCatalog, columnsOf, type Definition } from './columns.ts'
import { DENIED, tolerating } from './failures.ts'
import { NO_BINLOG, type Server, settingFix, type Variables } from './server.ts'
import type { Link } from './session.ts'
import { idOf, qualified } from './sql.ts'

/** Each setting, the value that capture needs, and what goes wrong with another. */
const NEEDED = [
  ['binlog_format', 'ROW', 'the binlog holds statements in place of rows'],
  ['binlog_row_image', 'FULL', 'the binlog holds only parts of rows'],
  ['binlog_row_value_options', '', 'the binlog holds only parts of JSON values'],
] as const

/** How the servers mark the declared type of a time that is stored as it was before MySQL 5.6. */
const OLD_TIME = /^(?:time|datetime).*\/\* (?:mariadb-5\.3|5\.5 binary)/

/** The character sets that reach beyond U+FFFF, where the catalog does not. */
const WIDE = /^(?:utf8mb4|utf16|utf32|gb18030)/

/** What would make a follower miss changes, or misread them. */
export async function obstacles(
  server: Server,
  variables: Variables,
  tables: readonly Subject[],
): Promise<Remark[]> {
  const remarks: Remark[] = variables.log_bin === 'ON' ? await filterRemarks(server, tables) : [NO_BINLOG]
  for (const [name, needed, effect] of NEEDED) {
    // MariaDB's FULL_NODUP is not among the good ones: it leaves what has not changed out of the new row.
    if ((variables[name] ?? needed) === needed) continue
    remarks.push({
      code: name.replaceAll('_', '-'),
      cause: `${name} is ${variables[name]}, so ${effect}.`,
      fix: `${settingFix(variables, name, literal(needed))} Clients get it when they next connect.`,
    })
  }
  return [...remarks, ...(await server.session.use((link) => formatRemarks(link, tables, variables)))]
}

async function filterRemarks(server: Server, tables: readonly Subject[]): Promise<Remark[]> {
  const status = await server.status().catch(tolerating(DENIED))
  if (!status) return []
  const { only, ignored } = status
  return [...new Set(tables.map(({ schema }) => schema))]
    .filter((schema) => (only.length > 0 ? !only.includes(schema) : ignored.includes(schema)))
    .map((schema) => ({
      code: 'binlog-filter',
      cause: `the server leaves the database ${quote(schema)} out of its binlog.`,
      fix:
        only.length > 0
          ? `Add \`binlog_do_db = ${schema}\` to its option file, and restart it.`
          : `Remove \`binlog_ignore_db = ${schema}\` from its option file, and restart it.`,
    }))
}

async function formatRemarks(
  link: Link,
  tables: readonly Subject[],
  variables: Variables,
): Promise<Remark[]> {
  const types = await askCatalog(link, tables, { select: 'table_type', view: 'tables' })
  const columns = await columnsOf(link, tables)
  return tables.flatMap((table) => {
    const name = qualified(table)
    const problems = (columns.get(idOf(table)) ?? []).flatMap(
      (column) => columnProblem(table, column, variables) ?? [],
    )
    if (types.get(idOf(table))?.[0]?.[0] === 'SYSTEM VERSIONED') {
      problems.push({
        code: 'versioned-table',
        cause: `${name} is system-versioned, so the binlog mixes its history with its rows.`,
        fix: `Leave it out of the source, or give up its history: ALTER TABLE ${name} DROP SYSTEM VERSIONING;`,
      })
    }
    return problems.map((problem) => ({ ...problem, table }))
  })
}

function columnProblem(table: Subject, column: Definition, variables: Variables): Problem | undefined {
  const named = `the column ${quote(column.name)} of ${qualified(table)}`
  if (OLD_TIME.test(column.declared)) {
    return {
      code: 'old-time-format',
      cause: `${named} has a format from before MySQL 5.6.`,
      fix: `Run: ALTER TABLE ${qualified(table)} FORCE;`,
    }
  }
  const isUnclear = WIDE.test(column.charset ?? '') && column.labels.some((label) => label.includes('?'))
  if (!isUnclear || variables.binlog_row_metadata === 'FULL' || !table.takes(column.name)) return undefined
  return {
    code: 'unclear-label',
    cause: `${named} has a label with "?", which is also how the server's catalog shows an emoji.`,
    fix: settingFix(variables, 'binlog_row_metadata', `'FULL'`),
  }
}
