import { once } from 'node:events'
import type { ClientSession, Db, Document } from 'mongodb'
import { type NamedClient, newClient, requireVersion } from '../../connections/mongodb/client.ts'
import type { Connection } from '../../connections/settings.ts'
import { Outage } from '../destination.ts'
import { failureOf } from './failures.ts'

/** A server that falls silent is given up after the sum of these. */
const TIMEOUTS = { heartbeatFrequencyMS: 5000, connectTimeoutMS: 5000 }

export const MAJORITY = { w: 'majority', wtimeout: 10_000 } as const

export interface CommandOptions {
  readonly session?: ClientSession | undefined
  readonly admin?: boolean
}

/** The connection of one destination. It is made by the first `call`, and all other members are for use in one. */
export class Server {
  /** False on a standalone server. */
  hasTransactions = false
  readonly #settings: Connection<'mongodb'>['settings']
  readonly #calls = new EventTarget()
  #named: NamedClient | undefined
  #connecting: Promise<void> | undefined
  #isClosed = false

  constructor(settings: Connection<'mongodb'>['settings']) {
    this.#settings = settings
  }

  get appName(): string {
    return this.#client().appName
  }

  get db(): Db {
    const { client, whereabouts } = this.#client()
    return client.db(whereabouts.database)
  }

  /** Does the work once connected. It fails as a destination should, and at once when the server is closed. */
  async call<Result>(work: () => Promise<Result>): Promise<Result> {
    const ended = new AbortController()
    const closing = once(this.#calls, 'close', { signal: ended.signal }).then(() => Promise.reject(closed()))
    this.#connecting ??= this.#connect()
    try {
      return await Promise.race([this.#connecting.then(work), closing])
    } catch (error) {
      throw failureOf(error, this.#named?.whereabouts)
    } finally {
      ended.abort()
    }
  }

  command(command: Document, { session, admin }: CommandOptions = {}): Promise<Document> {
    const { db } = this
    return (admin ? db.client.db('admin') : db).command(command, session && { session })
  }

  close(): void {
    this.#isClosed = true
    this.#calls.dispatchEvent(new Event('close'))
    const release = (): unknown => this.#named?.client.close().catch(() => {})
    release()
    // The driver goes on connecting if it is closed while it looks up hosts or reads certificates.
    this.#connecting?.then(release, release)
  }

  #client(): NamedClient {
    if (this.#isClosed) throw closed()
    this.#named ??= newClient(this.#settings, '(delivery)', TIMEOUTS)
    return this.#named
  }

  async #connect(): Promise<void> {
    const { setName, msg, maxWireVersion } = await this.command({ hello: 1 })
    requireVersion(maxWireVersion, this.#client().whereabouts.place)
    this.hasTransactions = setName !== undefined || msg === 'isdbgrid'
  }
}

function closed(): Outage {
  return new Outage('Connectivity', 'the connection to MongoDB was closed.')
}
