import type { ClientSession, Document } from 'mongodb'
import { type NamedClient, newClient } from '../../connections/mongodb/client.ts'
import type { Connection } from '../../connections/settings.ts'
import { closed, failureOf } from './failures.ts'

/** A server that falls silent is given up after the sum of the two times. */
const OPTIONS = { heartbeatFrequencyMS: 5000, connectTimeoutMS: 5000, maxPoolSize: 8 }

/** Whatever the URL says, documents stay raw and replies are read in one way. */
const READING = {
  fieldsAsRaw: { firstBatch: true, nextBatch: true },
  raw: false,
  promoteValues: true,
  promoteLongs: true,
  useBigInt64: true,
  enableUtf8Validation: false,
} as const

export interface CommandOptions {
  readonly session?: ClientSession | undefined
  /** The default is that of the connection. */
  readonly database?: string
}

/** The connection of one source. All other members are for use in a `call`. */
export class Server {
  readonly #settings: Connection<'mongodb'>['settings']
  readonly #calls = new Set<(error: Error) => void>()
  #named: NamedClient | undefined
  #connecting: Promise<unknown> | undefined
  #isClosed = false

  constructor(settings: Connection<'mongodb'>['settings']) {
    this.#settings = settings
  }

  get database(): string {
    return this.#client().whereabouts.database
  }

  get place(): string {
    return this.#client().whereabouts.place
  }

  /** Does the work once connected. It fails as an adapter should, and at once when the server is closed. */
  async call<Result>(work: () => Promise<Result>): Promise<Result> {
    let fail: (error: Error) => void = () => {}
    try {
      return await new Promise((resolve, reject) => {
        fail = reject
        this.#calls.add(fail)
        const { client } = this.#client()
        this.#connecting ??= client.connect()
        this.#connecting.then(work).then(resolve, reject)
      })
    } catch (error) {
      throw failureOf(error, this.#named?.whereabouts)
    } finally {
      this.#calls.delete(fail)
    }
  }

  /** In the reply, 64-bit integers are bigints, and the documents of a cursor are buffers. */
  command(command: Document, { session, database = this.database }: CommandOptions = {}): Promise<Document> {
    return this.#client()
      .client.db(database)
      .command(command, { ...READING, ...(session && { session }) })
  }

  /** A cursor belongs to the session in which it was opened. */
  startSession(): ClientSession {
    return this.#client().client.startSession({ causalConsistency: false })
  }

  /** If this fails, the server ends the cursor once it has been idle for long. */
  async endCursor(cursor: Document, session?: ClientSession): Promise<void> {
    if (!cursor.id || this.#isClosed) return
    await this.command({ killCursors: collectionOf(cursor), cursors: [cursor.id] }, { session }).catch(
      () => {},
    )
  }

  async close(): Promise<void> {
    this.#isClosed = true
    for (const fail of this.#calls) fail(closed())
    const release = (): unknown => this.#named?.client.close().catch(() => {})
    // Not awaited, as the driver takes its leave of a server that may be silent.
    release()
    // The driver goes on connecting if it is closed while it looks up hosts or reads certificates.
    this.#connecting?.then(release, release)
  }

  #client(): NamedClient {
    if (this.#isClosed) throw closed()
    this.#named ??= newClient(this.#settings, '(source)', OPTIONS)
    return this.#named
  }
}

/** What `getMore` and `killCursors` must name. */
export function collectionOf(cursor: Document): string {
  return cursor.ns.slice(cursor.ns.indexOf('.') + 1)
}
