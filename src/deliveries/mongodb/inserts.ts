import { setTimeout as sleep } from 'node:timers/promises'
import { type ClientSession, type Document, ObjectId } from 'mongodb'
import { commitTransaction } from '../../connections/mongodb/commit.ts'
import { CODES, hasCode } from '../../connections/mongodb/errors.ts'
import { despiteStalls } from '../../connections/mongodb/stalled.ts'
import { type Advance, overtaken, type Parcel, type Row, type Target } from '../destination.ts'
import type { Collection } from './collection.ts'
import { change, perCommand } from './commands.ts'
import { documentOf, type Fields } from './documents.ts'
import { errorOfStatement } from './failures.ts'
import type { Marks } from './marks.ts'
import { MAJORITY, type Server } from './server.ts'

/** Together longer than it takes to end a transaction that a dead worker has left open. */
const CONFLICTS_MAX = 60
const CONFLICT_PAUSE_MS = 100

export class Inserts {
  readonly #server: Server
  readonly #collection: Collection
  readonly #marks: Marks
  readonly #target: Target

  constructor(server: Server, collection: Collection, marks: Marks, target: Target) {
    this.#server = server
    this.#collection = collection
    this.#marks = marks
    this.#target = target
  }

  async write({ rows, advance }: Parcel): Promise<void> {
    if (!advance) throw new Error('An insert into MongoDB needs an advance')
    const { hasTransactions } = this.#server
    const idOf = (row: Row): unknown => (hasTransactions ? new ObjectId() : `${advance.track}/${row.id}`)
    const batches = perCommand(rows.map((row) => documentOf(row, this.#target).set('_id', idOf(row))))
    await this.#collection.prepare([[]])
    await this.#marks.prepare()
    if (hasTransactions) await despiteStalls(this.#server, () => this.#writeTogether(batches, advance))
    else await this.#writeInTurn(batches, advance)
  }

  async #writeTogether(batches: readonly Fields[][], advance: Advance): Promise<void> {
    for (let conflicts = 1; ; conflicts++) {
      const session = this.#server.db.client.startSession()
      try {
        session.startTransaction({ readConcern: { level: 'local' }, writeConcern: MAJORITY })
        // The mark goes first, so that a rival is stopped before it has sent any row.
        await this.#marks.advance(advance, session)
        for (const documents of batches) await this.#insert(documents, session)
        await commitTransaction(session)
        return
      } catch (error) {
        if (conflicts === CONFLICTS_MAX || !hasCode(error, CODES.writeConflict, CODES.lockTimeout))
          throw error
      } finally {
        // It aborts what is open, and would wait for a server that is gone.
        session.endSession().catch(() => {})
      }
      await sleep(CONFLICT_PAUSE_MS)
    }
  }

  /** Without a transaction, the rows go first. One that is sent again has the same `_id`, and is passed over. */
  async #writeInTurn(batches: readonly Fields[][], advance: Advance): Promise<void> {
    if ((await this.#marks.read(advance.track)) !== advance.from) throw overtaken()
    for (const documents of batches) await this.#insert(documents)
    await this.#marks.advance(advance)
  }

  async #insert(documents: readonly Fields[], session?: ClientSession): Promise<void> {
    const command = { insert: this.#target.table, documents, ordered: session !== undefined }
    const { failures } = await change(this.#server, command, session)
    const failure = session ? failures[0] : failures.find((each) => !isRepeat(each))
    if (failure) throw errorOfStatement(failure)
  }
}

function isRepeat({ code, keyPattern }: Document): boolean {
  return code === CODES.duplicateKey && Object.keys(keyPattern ?? {}).join() === '_id'
}
