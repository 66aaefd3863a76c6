import { setTimeout as sleep } from 'node:timers/promises'
import { type ClientSession, MongoServerSelectionError } from 'mongodb'
import { commitTransaction } from '../../connections/mongodb/commit.ts'
import { CODES, hasCode, hasLabel, isPassing } from '../../connections/mongodb/errors.ts'
import { endStalled } from '../../connections/mongodb/stalled.ts'
import { keyTextFromCode } from '../../model/key.ts'
import type { Logger } from '../../model/logger.ts'
import type { Change } from '../halves.ts'
import { Fenced } from '../storage.ts'
import { StatementFailed, send } from './commands.ts'
import type { Connection } from './connection.ts'
import { type Showing, type Statement, siteOf, statementsOf } from './statements.ts'
import type { TableSite } from './table-site.ts'

/** After this a write fails, so that the outage is reported. */
const RETRY_MS_MAX = 20_000
const PAUSE_MS_MAX = 250
const ATTEMPTS_BEFORE_STALL = 6

/** Each refusal costs a transaction. After this many, none of the table's values in the change is shown. */
const REFUSALS_MAX = 16

/**
 * What a server says about the content of a document: a bad value, too deep, too large, a `$` or an empty name,
 * a bad DBRef, an outside reader's validator, and what an index cannot hold.
 */
const CONTENT_CODES = [
  2, 15, 52, 55, 56, 57, 121, 171, 201, 10334, 11000, 16746, 16755, 16766, 17261, 17262, 17419, 17420,
]

/** Applies each change as one transaction. */
export class Writer {
  readonly #connection: Connection
  readonly #logger: Logger
  readonly #reported = new Set<string>()

  constructor(connection: Connection, logger: Logger) {
    this.#connection = connection
    this.#logger = logger
  }

  /** `fence` is a statement that fails with a duplicate key once its claim is over. */
  async write(change: Change, fence?: Statement): Promise<void> {
    const connection = this.#connection
    const refusals = new Refusals((site, key, loss) => this.#report(site, key, loss))
    const plan = (): Statement[] => (fence ? [fence] : []).concat(statementsOf(change, refusals))
    let statements = plan()
    if (statements.length === 0) return
    const deadline = performance.now() + RETRY_MS_MAX
    const session = connection.client.startSession({ causalConsistency: false })
    try {
      for (let attempt = 1; ; attempt++) {
        try {
          return await this.#transact(session, statements)
        } catch (error) {
          const failed = error instanceof StatementFailed ? error.statement : undefined
          if (fence && failed === fence && hasCode(error, CODES.duplicateKey)) throw new Fenced()
          if (refusals.add(error)) statements = plan()
          else if (performance.now() > deadline) throw error
          else if (hasCode(error, CODES.collectionUuidMismatch)) {
            await relocateAll(change)
            statements = plan()
          } else if (isTransient(error)) await this.#pause(attempt, error)
          else throw error
        }
      }
    } catch (error) {
      throw connection.explain(error)
    } finally {
      await session.endSession()
    }
  }

  async #transact(session: ClientSession, statements: readonly Statement[]): Promise<void> {
    session.startTransaction({ readConcern: { level: 'local' }, writeConcern: { w: 'majority' } })
    try {
      await send(this.#connection, session, statements)
    } catch (error) {
      await session.abortTransaction()
      throw error
    }
    const deadline = performance.now() + RETRY_MS_MAX
    for (;;) {
      try {
        this.#connection.roundTrips++
        await commitTransaction(session)
        return this.#connection.noteWrite(session.operationTime)
      } catch (error) {
        // Only the server can say that it was not applied. Until it does, the change must not be sent again.
        if (hasCode(error, CODES.noSuchTransaction) && hasLabel(error, 'TransientTransactionError'))
          throw error
        if (!leavesCommitUnknown(error)) throw error
        if (performance.now() > deadline) throw this.#connection.explain(error)
        await sleep(PAUSE_MS_MAX)
      }
    }
  }

  async #pause(attempt: number, error: unknown): Promise<void> {
    const isBlocked = hasCode(error, CODES.writeConflict, CODES.lockTimeout)
    if (isBlocked && attempt >= ATTEMPTS_BEFORE_STALL) await endStalled(this.#connection)
    await sleep(Math.min(2 ** attempt, PAUSE_MS_MAX) * (1 + Math.random()))
  }

  /** Once for each table and cause. */
  #report({ registration: { exposure } }: TableSite, key: string, loss: string): void {
    const collection = exposure?.name
    if (exposure?.unread || this.#reported.has(`${collection} ${loss}`)) return
    this.#reported.add(`${collection} ${loss}`)
    this.#logger.warn(
      { collection, key: describeKey(key) },
      `Outside readers of ${collection} see only a part of the record ${describeKey(key)}, and perhaps of others, because ${loss}. Views are not affected.`,
    )
  }
}

/** The values of one change that the server has refused. */
class Refusals implements Showing {
  readonly report: Showing['report']
  readonly #reasons = new Map<TableSite, Map<string, string>>()

  constructor(report: Showing['report']) {
    this.report = report
  }

  refusal(site: TableSite, key: string): string | undefined {
    const reasons = this.#reasons.get(site)
    if (!reasons) return undefined
    return reasons.get(key) ?? (reasons.size < REFUSALS_MAX ? undefined : 'MongoDB refused many of its batch')
  }

  /** Says whether leaving out a value may help. */
  add(error: unknown): boolean {
    if (!(error instanceof StatementFailed)) return false
    const { shows } = error.statement
    if (!shows || !hasCode(error, ...CONTENT_CODES) || this.refusal(shows.site, shows.key)) return false
    const reasons = this.#reasons.get(shows.site) ?? new Map()
    this.#reasons.set(
      shows.site,
      reasons.set(shows.key, `MongoDB refused its value with error ${error.code}`),
    )
    return true
  }
}

/** The driver gives no label to an election that outlasts its search for a primary. */
function leavesCommitUnknown(error: unknown): boolean {
  if (error instanceof MongoServerSelectionError) return true
  return hasLabel(error, 'UnknownTransactionCommitResult') || isPassing(error)
}

function isTransient(error: unknown): boolean {
  if (hasLabel(error, 'TransientTransactionError') || isPassing(error)) return true
  return hasCode(error, CODES.writeConflict, CODES.lockTimeout, CODES.noSuchTransaction)
}

async function relocateAll({ writes, relinks = [] }: Change): Promise<void> {
  const tables = new Set([...writes, ...relinks].map(({ table }) => table))
  for (const table of tables) await siteOf(table).relocate()
}

function describeKey(code: string): string {
  try {
    return keyTextFromCode(code).slice(0, 200)
  } catch {
    return code.slice(0, 200)
  }
}
