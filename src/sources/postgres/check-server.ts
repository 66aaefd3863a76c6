import type { Remark } from '../capture/database.ts'
import { VERSION_SQL } from './catalog-sql.ts'
import { ownPattern, quote } from './names.ts'
import type { Server } from './server.ts'

const VERSION_MIN = 13

export interface ServerFacts {
  readonly version: number
  readonly user: string
  readonly database: string
  readonly walLevel: string
  readonly isStandby: boolean
  readonly isRds: boolean
  readonly mayReplicate: boolean
  readonly mayPublish: boolean
  /** The function that makes the server flush its log, if the user may not call it. */
  readonly deniedFunction: string | null
  readonly slotsMax: number
  readonly sendersMax: number
  /** Those that the source itself may hold are not counted. */
  readonly slots: number
  readonly senders: number
}

const FACTS = `
  SELECT ${VERSION_SQL} / 10000 AS version, current_user AS user, current_database() AS database,
    current_setting('wal_level') AS "walLevel", pg_is_in_recovery() AS "isStandby", rds.oid IS NOT NULL AS "isRds",
    me.rolsuper OR me.rolreplication OR coalesce(pg_has_role(rds.oid, 'member'), false) AS "mayReplicate",
    has_database_privilege(current_database(), 'CREATE')
      OR EXISTS (SELECT FROM pg_publication WHERE pubname ~ $1 AND pubowner = me.oid) AS "mayPublish",
    (SELECT oid::regprocedure FROM pg_proc WHERE proname = 'pg_logical_emit_message'
      AND proargtypes[2] = 'text'::regtype AND NOT has_function_privilege(oid, 'EXECUTE') LIMIT 1) AS "deniedFunction",
    current_setting('max_replication_slots')::int AS "slotsMax",
    current_setting('max_wal_senders')::int AS "sendersMax",
    (SELECT count(*) FROM pg_replication_slots WHERE slot_name !~ $1) AS slots,
    (SELECT count(*) FROM pg_stat_replication
      WHERE NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = pid AND slot_name ~ $1)) AS senders
  FROM pg_roles me LEFT JOIN pg_roles rds ON rds.rolname = 'rds_replication' WHERE me.rolname = current_user`

export async function checkServer({ catalog, capturer }: Server): Promise<Remark[]> {
  const [facts] = await catalog.select<ServerFacts>(FACTS, ownPattern(capturer))
  return serverRemarks(facts as ServerFacts, capturer.publication === undefined)
}

/** @param publishes The source makes its own publication. */
export function serverRemarks(facts: ServerFacts, publishes: boolean): Remark[] {
  const remarks: Remark[] = []
  const remark = (code: string, cause: string, fix: string): void => void remarks.push({ code, cause, fix })
  const setting = (assignment: string): string =>
    `Run: ALTER SYSTEM SET ${assignment}; and restart the server.`
  const user = quote(facts.user)
  if (facts.version < VERSION_MIN)
    remark(
      'old-server',
      `the server is PostgreSQL ${facts.version}.`,
      `Upgrade it to ${VERSION_MIN} or later.`,
    )
  if (facts.isStandby) remark('standby', 'the server is a standby.', 'Connect to the primary.')
  if (facts.walLevel !== 'logical')
    remark(
      'wal-level',
      `wal_level is ${facts.walLevel}, so the log does not hold rows.`,
      facts.isRds
        ? 'Set rds.logical_replication to 1 in the parameter group, and restart the server.'
        : setting('wal_level = logical'),
    )
  if (facts.slots >= facts.slotsMax)
    remark(
      'no-free-slot',
      `no replication slot is free, as max_replication_slots is ${facts.slotsMax}.`,
      setting(`max_replication_slots = ${facts.slotsMax + 10}`),
    )
  if (facts.senders >= facts.sendersMax)
    remarks.push({
      code: 'no-free-sender',
      cause: `no replication connection is free, as max_wal_senders is ${facts.sendersMax}.`,
      fix: setting(`max_wal_senders = ${facts.sendersMax + 10}`),
      // A backup may hold one for a while, which must not keep a project from starting.
      warning: true,
    })
  if (!facts.mayReplicate)
    remark(
      'no-privilege',
      `the user ${user} may not read the log.`,
      `Run: ${facts.isRds ? `GRANT rds_replication TO ${user}` : `ALTER ROLE ${user} REPLICATION`};`,
    )
  if (publishes && !facts.mayPublish)
    remark(
      'no-privilege',
      `the user ${user} may not create a publication.`,
      `Name one in the source's \`publication\`, or run: GRANT CREATE ON DATABASE ${quote(facts.database)} TO ${user};`,
    )
  if (facts.deniedFunction !== null)
    remark(
      'no-privilege',
      `the user ${user} may not mark a place in the log, which snapshots need.`,
      `Run: GRANT EXECUTE ON FUNCTION ${facts.deniedFunction} TO ${user};`,
    )
  return remarks
}
