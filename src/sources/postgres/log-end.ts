import { type Lsn, parseLsn } from './position.ts'
import type { Session } from './session.ts'

// The server sends only what it has flushed, and an idle one may not flush for many seconds. A commit of our own
// makes it do so. It also carries the log past the header of a new page, where no record ends.
const LOG_END = `
  SELECT lsn, CASE WHEN lsn > pg_current_wal_flush_lsn() THEN pg_logical_emit_message(true, 'millrace', '') END
  FROM pg_current_wal_insert_lsn() lsn`

/** A place after every commit so far, also the asynchronous ones, that the follower will soon reach. */
export async function logEnd(session: Session): Promise<Lsn> {
  const [row] = await session.run(LOG_END)
  return parseLsn(row?.lsn as string)
}
