import { literal } from '../../connections/mysql/quote.ts'
import type { Remark, Subject } from '../capture/database.ts'
import { Dump } from './binlog/dump.ts'
import { DENIED, isAnswer, NO_TABLE, tolerating } from './failures.ts'
import { obstacles } from './obstacles.ts'
import type { Place } from './position.ts'
import { expiryWarnings, isMariaDb, type Server, settingFix, type Variables } from './server.ts'
import type { Link } from './session.ts'
import { qualified } from './sql.ts'

const CASCADE = /\) ON (?:DELETE \w+(?: \w+)? ON )?(?:DELETE|UPDATE) (?:CASCADE|SET NULL)/

export async function check(server: Server, tables: readonly Subject[]): Promise<Remark[]> {
  const variables = await server.variables()
  const account = await server.session.use(accountOf)
  const remarks = [...(await obstacles(server, variables, tables)), ...settingWarnings(variables)]
  if (variables.log_bin === 'ON') remarks.push(...(await logPrivileges(server, variables, account)))
  for (const table of tables) {
    remarks.push(...(await server.session.use((link) => tableRemarks(link, table, account, variables))))
  }
  return remarks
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

async function tableRemarks(
  link: Link,
  table: Subject,
  account: string,
  variables: Variables,
): Promise<Remark[]> {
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
    // MySQL 9.6 carries out these rules above InnoDB, and logs what they do.
    if (CASCADE.test(definition) && variables.innodb_native_foreign_keys !== 'OFF') {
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
