// The driver's own change stream hides where batches end, has one waiting time, and resumes by itself.

import type { ClientSession, Document } from 'mongodb'
import { hasCode } from '../../connections/mongodb/errors.ts'
import { asElement, type Element, fieldsOf } from './elements.ts'
import { type ChangeEvent, eventOf } from './events.ts'
import { type ClusterTime, timeOfToken, timestampAt } from './position.ts'
import { collectionOf, type Server } from './server.ts'

const BATCH_EVENTS_MAX = 1000
const UNKNOWN_STAGE = 40324

export interface Batch {
  readonly events: readonly ChangeEvent[]
  /** No event that is still to come is earlier. */
  readonly scanned: ClusterTime
  /** The server had nothing to send, not even a part of an event. */
  readonly isEmpty: boolean
}

/** The events of some collections of the database. It goes on after the database is dropped. */
export class ChangeStream {
  readonly #server: Server
  readonly #collections: readonly string[]
  readonly #session: ClientSession
  #cursor: Document = {}
  /** The fields of an event that comes in fragments. */
  #fragments = new Map<string, Element>()

  constructor(server: Server, collections: readonly string[]) {
    this.#server = server
    this.#collections = collections
    this.#session = server.startSession()
  }

  /** The events of that time are the first. */
  open(time: ClusterTime | undefined): Promise<void> {
    return this.#open(time === undefined ? {} : { startAtOperationTime: timestampAt(time) })
  }

  async next(waitMs: number): Promise<Batch> {
    // The server ends a stream only with an `invalidate`.
    if (!this.#cursor.id) await this.#open({ startAfter: this.#cursor.postBatchResumeToken })
    const { cursor } = await this.#command({
      getMore: this.#cursor.id,
      collection: collectionOf(this.#cursor),
      batchSize: BATCH_EVENTS_MAX,
      maxTimeMS: waitMs,
    })
    const { nextBatch, ...rest } = cursor
    this.#cursor = rest
    return {
      events: nextBatch.flatMap((bytes: Buffer) => this.#whole(bytes) ?? []),
      scanned: timeOfToken(cursor.postBatchResumeToken),
      isEmpty: nextBatch.length === 0,
    }
  }

  /** Never rejects. */
  async close(): Promise<void> {
    await this.#server.endCursor(this.#cursor, this.#session)
    await this.#session.endSession().catch(() => {})
  }

  async #open(start: Document): Promise<void> {
    const names = { $in: this.#collections }
    const pipeline = [
      {
        $changeStream: { ...start, fullDocument: 'whenAvailable', fullDocumentBeforeChange: 'whenAvailable' },
      },
      {
        $match: {
          $or: [
            { 'ns.coll': names },
            { 'to.coll': names },
            { operationType: { $in: ['dropDatabase', 'invalidate'] } },
          ],
        },
      },
      { $project: { updateDescription: 0, lsid: 0 } },
    ]
    const aggregate = (stages: Document[]): Promise<Document> =>
      this.#command({
        aggregate: 1,
        pipeline: stages,
        cursor: { batchSize: 0 },
        readConcern: { level: 'majority' },
      })
    const reply = await aggregate([...pipeline, { $changeStreamSplitLargeEvent: {} }]).catch((error) => {
      // Servers before 6.0.9 cannot split events.
      if (hasCode(error, UNKNOWN_STAGE)) return aggregate(pipeline)
      throw error
    })
    this.#cursor = reply.cursor
  }

  #command(command: Document): Promise<Document> {
    return this.#server.command(command, { session: this.#session })
  }

  #whole(bytes: Buffer): ChangeEvent | undefined {
    let fields = fieldsOf(asElement(bytes))
    const split = fields.get('splitEvent')
    if (split) {
      fields = new Map([...this.#fragments, ...fields])
      const counts = fieldsOf(split)
      const count = (name: string): number => bytes.readInt32LE((counts.get(name) as Element).start)
      const isLast = count('fragment') === count('of')
      this.#fragments = isLast ? new Map() : fields
      if (!isLast) return undefined
    }
    return eventOf(fields, this.#server.database)
  }
}
