// Waits for other sessions' transactions, by watching their locks. A transaction keeps them until all can see it.

import { treeSql } from './catalog-sql.ts'
import type { Session } from './session.ts'

const POLL_MS_MIN = 5
const POLL_MS_MAX = 500
const RECENT_MAX = 2 ** 16

const RUNNING = `
  SELECT transactionid::text::int8 AS id FROM pg_locks
  WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock' AND granted`

const WRITERS = `
  SELECT DISTINCT virtualtransaction AS id FROM pg_locks
  WHERE mode IN ('RowExclusiveLock', 'AccessExclusiveLock') AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND relation IN (SELECT tree.oid FROM unnest($1::oid[]) root, LATERAL ${treeSql('root')} tree)`

/** Resolves once every transaction that is writing to one of these tables has ended. Later ones do not count. */
export async function awaitWriters(catalog: Session, oids: readonly number[]): Promise<void> {
  if (oids.length > 0) await outlast<string>(catalog, WRITERS, [oids], () => true)
}

/** A commit is in the log before it shows: for an instant, or for as long as a synchronous standby takes. */
export class RecentCommits {
  readonly #xids = new Uint32Array(RECENT_MAX)
  #count = 0

  add(xid: number): void {
    this.#xids[this.#count++ % RECENT_MAX] = xid
  }

  async awaitVisible(catalog: Session): Promise<void> {
    if (this.#count > 0) await outlast<number>(catalog, RUNNING, [], (xid) => this.#xids.includes(xid))
  }
}

async function outlast<Id>(
  catalog: Session,
  sql: string,
  values: unknown[],
  matters: (id: Id) => boolean,
): Promise<void> {
  const list = async (): Promise<Id[]> =>
    (await catalog.select<{ id: Id }>(sql, ...values)).map(({ id }) => id)
  let open = (await list()).filter(matters)
  for (let pollMs = POLL_MS_MIN; open.length > 0; pollMs = Math.min(2 * pollMs, POLL_MS_MAX)) {
    await catalog.pause(pollMs)
    const still = new Set(await list())
    open = open.filter((id) => still.has(id))
  }
}
