import type { Remark, Subject } from '../capture/database.ts'
import { Dump } from './binlog/dump.ts'
import { askCatalog, columnsOf } from './columns.ts'
import { DENIED, isAnswer, NO_TABLE, tolerating } from './failures.ts'
import type { Place } from './position.ts'
import { expiryWarnings, isMariaDb, NO_BINLOG, type Server, settingFix, type Variables } from './server.ts'
import type { Link } from './session.ts'
import { idOf, literal, qualified, quote } from './sql.ts'

/** Each setting, the value that capture needs, and what goes wrong with another. */
const NEEDED = [
  ['binlog_format', 'ROW', 'the binlog holds statements in place of rows'],
  ['binlog_row_image', 'FULL', 'the binlog holds only parts of rows'],
  ['binlog_row_value_options', '', 'the binlog holds only parts of JSON values'],
] as const

const CASCADE = /\) ON (?:DELETE \w+(?: \w+)? ON )?(?:DELETE|UPDATE) (?:CASCADE|SET NULL)/

export async function check(server: Server, tables: readonly Subject[]): Promise<Remark[]> {
  const variables = await server.variables()
  const account = await server.session.use(accountOf)
  const remarks = [...(await obstacles(server, variables, tables)), ...settingWarnings(variables)]
  if (variables.log_bin === 'ON') remarks.push(...(await logPrivileges(server, variables, account)))
  for (const table of tables) {
    remarks.push(...(await server.session.use((link) => tableRemarks(link, table, account))))
  }
  return remarks
}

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
  return [...remarks, ...(await server.session.use((link) => formatRemarks(link, tables)))]
}

function settingWarnings(variables: Variables): Remark[] {
  const problems = expiryWarnings(variables)
  if (variables.binlog_row_metadata !== 'FULL') {
    problems.push({
      code: 'binlog-row-metadata',
      cause:
        'the binlog does not name columns, so a table is read again if it is altered while Millrace is behind.',
      fix:
        variables.binlog_row_metadata === undefined
          ? 'Upgrade to MySQL 8.0 or MariaDB 10.5, which have binlog_row_metadata.'
          : settingFix(variables, 'binlog_row_metadata', `'FULL'`),
    })
  }
  if (
    variables.read_only === 'ON' &&
    (variables.log_replica_updates ?? variables.log_slave_updates) === 'OFF'
  ) {
    const name = variables.log_replica_updates ? 'log_replica_updates' : 'log_slave_updates'
    problems.push({
      code: 'replica-not-logging',
      cause: 'the server is read-only, as replicas are, and leaves what it replicates out of its binlog.',
      fix: `Put \`${name} = ON\` under [mysqld] in its option file, and restart it.`,
    })
  }
  return problems.map((problem) => ({ ...problem, warning: true }))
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

async function formatRemarks(link: Link, tables: readonly Subject[]): Promise<Remark[]> {
  const types = await askCatalog(link, tables, { select: 'table_type', view: 'tables' })
  const columns = await columnsOf(link, tables)
  return tables.flatMap((table) => {
    const name = qualified(table)
    if (types.get(idOf(table))?.[0]?.[0] === 'SYSTEM VERSIONED') {
      return {
        table,
        code: 'versioned-table',
        cause: `${name} is system-versioned, so the binlog mixes its history with its rows.`,
        fix: `Leave it out of the source, or give up its history: ALTER TABLE ${name} DROP SYSTEM VERSIONING;`,
      }
    }
    const old = columns
      .get(idOf(table))
      ?.find(({ declared }) => /\/\* (mariadb-5\.3|5\.5 binary)/.test(declared))
    if (!old) return []
    return {
      table,
      code: 'old-time-format',
      cause: `the column ${quote(old.name)} of ${name} has a format from before MySQL 5.6.`,
      fix: `Run: ALTER TABLE ${name} FORCE;`,
    }
  })
}

async function accountOf(link: Link): Promise<string> {
  const [[account = ''] = []] = await link.rows('SELECT CURRENT_USER()')
  const at = account.lastIndexOf('@')
  return `${literal(account.slice(0, at))}@${literal(account.slice(at + 1))}`
}

function missingPrivilege(privilege: string, on: string, account: string): Remark {
  return {
    code: 'no-privilege',
    cause: `the user ${account} lacks the privilege ${privilege}${on === '*.*' ? '' : ` on ${on}`}.`,
    fix: `Run: GRANT ${privilege} ON ${on} TO ${account};`,
  }
}

/** Found by trying, as the list of a user's grants does not show what its roles bring. */
async function logPrivileges(server: Server, variables: Variables, account: string): Promise<Remark[]> {
  const end = await server.status().catch(tolerating(DENIED))
  const lacking = [
    ...(end ? [] : [isMariaDb(variables) ? 'BINLOG MONITOR' : 'REPLICATION CLIENT']),
    ...((await mayDump(server, end ?? { file: '', offset: 4 })) ? [] : ['REPLICATION SLAVE']),
  ]
  return lacking.map((privilege) => missingPrivilege(privilege, '*.*', account))
}

async function mayDump(server: Server, from: Place): Promise<boolean> {
  const dump = await Dump.open(server, from)
  try {
    await dump.next()
    return true
  } catch (error) {
    if (isAnswer(error, DENIED)) return false
    throw error
  } finally {
    dump.close()
  }
}

async function tableRemarks(link: Link, table: Subject, account: string): Promise<Remark[]> {
  const name = qualified(table)
  const remarks: Remark[] = []
  if (table.key.length === 0) {
    remarks.push({
      code: 'no-primary-key',
      cause: `the table ${name} has no primary key.`,
      fix: `Run: ALTER TABLE ${name} ADD PRIMARY KEY (…); with the columns that tell its rows apart.`,
    })
  }
  try {
    await link.rows(`SELECT 1 FROM (SELECT * FROM ${name} LIMIT 0) AS t`)
    // The catalog hides the rules of foreign keys from a user who may only read.
    const [[, definition = ''] = []] = await link.rows(`SHOW CREATE TABLE ${name}`)
    if (CASCADE.test(definition)) {
      remarks.push({
        code: 'cascade-not-logged',
        warning: true,
        cause: `a foreign key of ${name} has CASCADE or SET NULL, and what that does to its rows is not in the binlog.`,
        fix: 'Change those rows yourself before their parent, or run `millrace snapshot` on the table afterwards.',
      })
    }
  } catch (error) {
    if (isAnswer(error, DENIED)) remarks.push(missingPrivilege('SELECT', name, account))
    else if (!isAnswer(error, NO_TABLE)) throw error
  }
  return remarks.map((remark) => ({ ...remark, table }))
}
