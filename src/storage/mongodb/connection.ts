import { setTimeout as sleep } from 'node:timers/promises'
import {
  type ClientSession,
  type Db,
  type Document,
  MongoClient,
  MongoServerError,
  type Timestamp,
} from 'mongodb'
import { MillraceError, messageOf } from '../../model/problem.ts'
import { explain, isPassing, type Whereabouts, withoutSecrets } from './errors.ts'
import type { MongoSettings } from './settings.ts'

const SELECTION_TIMEOUT_MS = 5000
const WIRE_VERSION_6 = 17
const WIRE_VERSION_8 = 25
const ATTEMPTS_MAX = 5

export const MAJORITY = { w: 'majority', wtimeout: 20_000 } as const

/** The first reply to a query: at most 16 MiB. */
export interface Page<Item = Document> {
  readonly items: Item[]
  /** Whether the reply was full before the query had ended. */
  readonly cut: boolean
  /** The moment that it shows. */
  readonly at: Timestamp
}

export interface CommandOptions {
  readonly session?: ClientSession
  readonly admin?: boolean
}

/** Sends plain commands, because the driver's helpers cannot tie one to a collection's UUID. */
export class Connection {
  readonly client: MongoClient
  readonly database: string
  /** Begins the name of each collection that is ours alone. */
  readonly prefix: string
  /** The server shows it beside the sessions of this project, in whichever process. */
  readonly appName: string
  readonly place: string
  /** Whether one command can write to several collections. */
  hasBulkWrite = false
  roundTrips = 0
  readonly #db: Db
  readonly #admin: Db
  readonly #whereabouts: Whereabouts
  #lastWrite: Timestamp | undefined

  private constructor({ url, database, namespace }: MongoSettings) {
    try {
      this.database = database ?? decodeURIComponent(/^[^/]+\/\/[^/]+\/([^?]+)/.exec(url)?.[1] ?? 'millrace')
      this.appName = `millrace ${this.database} ${namespace ?? ''}`.trim()
      const patience = /[?&]serverSelectionTimeoutMS=/i.test(url)
        ? {}
        : { serverSelectionTimeoutMS: SELECTION_TIMEOUT_MS }
      this.client = new MongoClient(url, { ...patience, appName: this.appName, readPreference: 'primary' })
    } catch (error) {
      throw new MillraceError('project', {
        code: 'mongodb-url',
        cause: `the URL of MongoDB cannot be read: ${withoutSecrets(messageOf(error), url)}.`,
        fix: 'Write it as mongodb://user:password@host:port/database, and percent-encode the password.',
      })
    }
    this.#db = this.client.db(this.database)
    this.#admin = this.client.db('admin')
    const { srvHost, hosts } = this.client.options
    this.prefix = `__millrace_${namespace ? `${namespace}.` : ''}`
    this.place = `MongoDB at ${srvHost ?? hosts.join(',')}`
    this.#whereabouts = { url, place: this.place, database: this.database }
  }

  static async open(settings: MongoSettings): Promise<Connection> {
    const connection = new Connection(settings)
    try {
      await connection.client.connect()
      connection.#accept(await connection.repeatable({ hello: 1 }))
      return connection
    } catch (error) {
      await connection.close()
      throw connection.explain(error)
    }
  }

  async command(command: Document, { session, admin }: CommandOptions = {}): Promise<Document> {
    this.roundTrips++
    const options = { ...(session && { session }), enableUtf8Validation: false }
    const reply = await (admin ? this.#admin : this.#db).command(command, options)
    if (command.writeConcern) {
      const failure = reply.writeErrors?.[0] ?? reply.writeConcernError
      if (failure) throw new MongoServerError(failure)
      this.noteWrite(reply.operationTime)
    }
    return reply
  }

  /** For a command that does no harm if it runs twice. It outlasts a broken socket or a new primary. */
  async repeatable(command: Document, options?: CommandOptions): Promise<Document> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.command(command, options)
      } catch (error) {
        if (attempt === ATTEMPTS_MAX || !isPassing(error)) throw error
        await sleep(20 * attempt ** 2)
      }
    }
  }

  /** As `repeatable`, and resolves once a majority has the change. */
  change(command: Document, options?: CommandOptions): Promise<Document> {
    return this.repeatable({ ...command, writeConcern: MAJORITY }, options)
  }

  /**
   * Runs a `find` or an `aggregate` on one snapshot that a majority has: the newest, unless `at` names one.
   * It is never older than this process's last write, even on a primary that has yet to learn of its successor.
   */
  async read<Item = Document>(query: Document, at?: Timestamp): Promise<Page<Item>> {
    const moment = at ? { atClusterTime: at } : this.#lastWrite && { afterClusterTime: this.#lastWrite }
    const batch = { batchSize: 2 ** 30 }
    const { cursor } = await this.repeatable({
      ...query,
      ...(query.find ? batch : { cursor: batch }),
      readConcern: { level: 'snapshot', ...moment },
    })
    const cut = Number(cursor.id) !== 0
    // Should this fail, the server ends the cursor by itself in ten minutes.
    if (cut)
      this.command({ killCursors: query.find ?? query.aggregate, cursors: [cursor.id] }).catch(() => {})
    return { items: cursor.firstBatch, cut, at: cursor.atClusterTime }
  }

  noteWrite(time: Timestamp | undefined): void {
    if (time && !this.#lastWrite?.greaterThan(time)) this.#lastWrite = time
  }

  explain(error: unknown): unknown {
    return explain(error, this.#whereabouts)
  }

  /** Does the work, and explains what the driver throws. */
  async explaining<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work()
    } catch (error) {
      throw this.explain(error)
    }
  }

  close(): Promise<void> {
    return this.client.close()
  }

  #accept({ setName, msg, maxWireVersion }: Document): void {
    const { place } = this
    if (!setName && msg !== 'isdbgrid')
      throw new MillraceError('project', {
        place,
        code: 'mongodb-standalone',
        cause: 'the server is standalone, and transactions need a replica set.',
        fix: 'Start mongod with "--replSet rs0" and run "rs.initiate()" once. One member is enough.',
      })
    if (maxWireVersion < WIRE_VERSION_6)
      throw new MillraceError('project', {
        place,
        code: 'mongodb-version',
        cause: 'the server is older than MongoDB 6.0.',
        fix: 'Upgrade it to 6.0 or later.',
      })
    this.hasBulkWrite = maxWireVersion >= WIRE_VERSION_8
  }
}
