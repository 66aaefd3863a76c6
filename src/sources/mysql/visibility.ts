// A server writes a commit to its binlog, and may send it on, before its tables show it.

import { setTimeout as sleep } from 'node:timers/promises'
import { systemClock } from '../../model/clock.ts'
import { isBefore } from './position.ts'
import { isMariaDb, type Server, variablesOf } from './server.ts'
import type { Link } from './session.ts'

const POLL_MS = 5
/** Longer than a semi-synchronous server waits for its replica, by default. */
const WAIT_MS_MAX = 15_000
/** Where commits keep ending, those that were under way this long ago have ended. */
const FLOWING_MS = 1000

/** Resolves once reads see what the binlog holds now. */
export async function untilLogIsVisible(server: Server, link: Link): Promise<void> {
  const isVisible = isMariaDb(await variablesOf(link)) ? await onMariaDb(server, link) : await onMysql(link)
  const deadlineMs = systemClock.monotonicMs() + WAIT_MS_MAX
  while (!(await isVisible()) && systemClock.monotonicMs() < deadlineMs) await sleep(POLL_MS)
}

/** MariaDB tells which place in the binlog a consistent read stands at. */
async function onMariaDb(server: Server, link: Link): Promise<() => Promise<boolean>> {
  const end = await server.status(link)
  return async () => {
    await link.rows('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ')
    await link.rows('START TRANSACTION WITH CONSISTENT SNAPSHOT')
    const status = Object.fromEntries(await link.rows(`SHOW SESSION STATUS LIKE 'Binlog\\_snapshot\\_%'`))
    await link.rows('COMMIT')
    const place = { file: status.Binlog_snapshot_file, offset: Number(status.Binlog_snapshot_position) }
    return !isBefore(place, end)
  }
}

/** MySQL names the commits under way that have a GTID, and only counts the others. */
async function onMysql(link: Link): Promise<() => Promise<boolean>> {
  const owned = async (): Promise<string[]> => {
    const [[text = ''] = []] = await link.rows('SELECT @@global.gtid_owned')
    return text.match(/\d+#\d+/g) ?? []
  }
  const ownedAtFirst = new Set(await owned())
  let countBefore = 0
  let flowingSinceMs = Number.POSITIVE_INFINITY
  return async () => {
    const [row] = await link.rows(`SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'`)
    const count = Number(row?.[1] ?? 0)
    const nowMs = systemClock.monotonicMs()
    if (count < countBefore) flowingSinceMs = Math.min(flowingSinceMs, nowMs)
    countBefore = count
    if (count > 0 && nowMs < flowingSinceMs + FLOWING_MS) return false
    return !(await owned()).some((commit) => ownedAtFirst.has(commit))
  }
}
