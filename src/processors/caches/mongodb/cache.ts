import type { Collection, Document, MongoServerError } from 'mongodb'
import { type NamedClient, newClient } from '../../../connections/mongodb/client.ts'
import { CODES, explain, hasCode } from '../../../connections/mongodb/errors.ts'
import type { Limits } from '../../../model/limits.ts'
import { MillraceError } from '../../../model/problem.ts'
import { type Cache, CacheError, type CacheSurroundings, type Entry } from '../cache.ts'
import { within } from '../deadline.ts'
import { contentOf, entryOf, idOf } from './document.ts'

const TIMEOUTS = { heartbeatFrequencyMS: 5000, connectTimeoutMS: 5000 }
const CALL_MS_MAX = 30_000

/** A write is tried again only if another has come between it and the read that was to explain its failure. */
const ATTEMPTS_MAX = 100

const OPTIONS = {
  writeConcern: { w: 'majority', wtimeoutMS: 10_000 },
  readConcern: { level: 'majority' },
  useBigInt64: true,
} as const

interface Site {
  readonly url: string
  readonly database: string | undefined
  readonly collection: string
}

type Surroundings = Pick<CacheSurroundings, 'clock' | 'stopping'>

/** Each change is one statement on one document, so the server alone decides between workers. */
export class MongodbCache implements Cache {
  readonly #named: NamedClient
  readonly #collection: Collection
  readonly #limits: Limits
  readonly #surroundings: Surroundings
  #connecting: Promise<unknown> | undefined

  constructor(site: Site, limits: Limits, surroundings: Surroundings) {
    this.#named = newClient(site, '(cache)', TIMEOUTS)
    this.#collection = this.#named.client
      .db(this.#named.whereabouts.database)
      .collection(site.collection, OPTIONS)
    this.#limits = limits
    this.#surroundings = surroundings
  }

  async get(key: string): Promise<Entry | undefined> {
    const found = await this.#find(this.#identity(key))
    return found ? entryOf(found) : undefined
  }

  async set(key: string, value: string): Promise<number> {
    const identity = this.#identity(key)
    const document = { ...identity, ...contentOf(value), v: 1 }
    for (let attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
      if (await this.#call(() => this.#collection.insertOne(document).catch(unlessTaken))) return 1
      const found = await this.#find(identity)
      if (found) throw CacheError.alreadyExists(entryOf(found))
    }
    throw this.#contended()
  }

  async update(key: string, value: string, v: number): Promise<number> {
    const identity = this.#identity(key)
    const content = contentOf(value)
    const change = { $set: { ...content, v: v + 1 }, $unset: 'json' in content ? { value: 1 } : { json: 1 } }
    let version: Document = { v }
    for (let attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
      const filter = { ...identity, ...version }
      if ((await this.#call(() => this.#collection.updateOne(filter, change as Document))).matchedCount > 0)
        return v + 1
      const found = await this.#find(identity)
      if (!found) throw CacheError.notFound()
      const entry = entryOf(found)
      if (entry.v !== v) throw CacheError.concurrentModification(entry)
      // Another program may have written no version, or an odd one.
      version = { v: { $eq: found.v ?? null } }
    }
    throw this.#contended()
  }

  async delete(key: string): Promise<string | undefined> {
    const identity = this.#identity(key)
    const found = await this.#call(() => this.#collection.findOneAndDelete(identity))
    return found ? entryOf(found).value : undefined
  }

  async close(): Promise<void> {
    const release = (): Promise<void> => this.#named.client.close().catch(() => {})
    // The driver goes on connecting if it is closed meanwhile, and closing waits for a server that is away.
    void (this.#connecting ?? Promise.resolve()).then(release, release)
    void release()
  }

  /** An id has no field that begins with `$`, so as a filter it is only ever compared. */
  #identity(key: string): Document {
    return { _id: idOf(key, this.#limits) }
  }

  #find(identity: Document): Promise<Document | null> {
    return this.#call(() => this.#collection.findOne(identity))
  }

  async #call<Result>(work: () => Promise<Result>): Promise<Result> {
    const failure = (): Error =>
      this.#outage(
        'mongodb-unreachable',
        `no answer in ${CALL_MS_MAX / 1000} s.`,
        'Check the server and its load.',
      )
    try {
      this.#connecting ??= this.#named.client.connect().catch((error) => {
        this.#connecting = undefined
        throw error
      })
      const connecting = this.#connecting
      return await within({ afterMs: CALL_MS_MAX, failure }, this.#surroundings, async (signal) => {
        await connecting
        signal.throwIfAborted()
        return work()
      })
    } catch (error) {
      if (hasCode(error, CODES.validationFailure))
        throw CacheError.unhandled("the collection's validator refused the entry")
      if (hasCode(error, CODES.duplicateKey))
        throw CacheError.unhandled('another entry has the same value in a unique index of the collection')
      const explained = explain(error, this.#named.whereabouts)
      if (!(explained instanceof MillraceError)) throw explained
      const fix = 'Check the collection, and the health of the replica set.'
      throw new MillraceError('unavailable', ...explained.problems.map((problem) => ({ fix, ...problem })))
    }
  }

  #contended(): MillraceError {
    const cause = `an entry changed ${ATTEMPTS_MAX} times while it was being written.`
    return this.#outage('cache-contended', cause, 'Check what else writes to the collection.')
  }

  #outage(code: string, cause: string, fix: string): MillraceError {
    return new MillraceError('unavailable', { place: this.#named.whereabouts.place, code, cause, fix })
  }
}

function unlessTaken(error: MongoServerError): undefined {
  if (!hasCode(error, CODES.duplicateKey) || !error.keyPattern?._id) throw error
  return undefined
}
