import { type ClientSession, type Document, MongoServerError } from 'mongodb'
import { CODES } from '../../connections/mongodb/errors.ts'
import { type Advance, overtaken } from '../destination.ts'
import { makeCollection } from './collection.ts'
import { change } from './commands.ts'
import { POSITIONS } from './remarks.ts'
import type { Server } from './server.ts'

/** The marks of one collection's tracks, each a document `{ _id: { collection, track }, mark }`. */
export class Marks {
  readonly #server: Server
  readonly #collection: string
  #prepared: Promise<void> | undefined

  constructor(server: Server, collection: string) {
    this.#server = server
    this.#collection = collection
  }

  /** Two transactions that each made the collection of marks would conflict. */
  prepare(): Promise<void> {
    this.#prepared ??= makeCollection(this.#server, POSITIONS)
    return this.#prepared
  }

  async read(track: string): Promise<string | undefined> {
    const query = { find: POSITIONS, filter: { _id: this.#idOf(track) }, readConcern: { level: 'majority' } }
    const { cursor } = await this.#server.command(query)
    return cursor.firstBatch[0]?.mark
  }

  async advance({ track, from, to }: Advance, session?: ClientSession): Promise<void> {
    const _id = this.#idOf(track)
    const command =
      from === undefined
        ? { insert: POSITIONS, documents: [{ _id, mark: to }] }
        : { update: POSITIONS, updates: [{ q: { _id, mark: from }, u: { $set: { mark: to } } }] }
    if ((await this.#change(command, session)) === 0) throw overtaken()
  }

  /** Tells how many marks it met. One that cannot be made, as it exists, counts as none. */
  async #change(command: Document, session?: ClientSession): Promise<number> {
    const { count, failures } = await change(this.#server, command, session)
    const failure = failures.find(({ code }) => code !== CODES.duplicateKey)
    if (failure) throw new MongoServerError(failure)
    return count
  }

  #idOf(track: string): Document {
    return { collection: this.#collection, track }
  }
}
