import type { Connection } from '../../connections/settings.ts'
import { type Clock, systemClock } from '../../model/clock.ts'
import type {
  Backlog,
  Capturer,
  Chunk,
  ChunkRequest,
  Database,
  Follower,
  FollowRequest,
  LogPosition,
  Remark,
  Subject,
  Table,
  TableName,
} from '../capture/database.ts'
import { describeTables, listTables } from './catalog.ts'
import { checkServer } from './check-server.ts'
import { checkTables } from './check-tables.ts'
import { follow } from './follow.ts'
import { logEnd } from './log-end.ts'
import { ownName } from './names.ts'
import { lsnOf } from './position.ts'
import { checkPublication, dropPublication } from './publication.ts'
import { Reader } from './reader.ts'
import type { Server } from './server.ts'
import { Session } from './session.ts'
import { backlogOf, dropSlot } from './slot.ts'
import { Types } from './types.ts'
import { RecentCommits } from './waits.ts'

/** How long `close` tries to end what waits on the server. */
const FAREWELL_MS = 1000

export function openDatabase(
  connection: Connection<'postgres'>,
  capturer: Capturer,
  clock: Clock = systemClock,
): Database {
  return new Postgres(connection, capturer, clock)
}

class Postgres implements Database {
  readonly #connection: Connection<'postgres'>
  readonly #clock: Clock
  readonly #server: Server
  readonly #reader: Reader
  readonly #sessions: Session[]
  readonly #followers: Follower[] = []
  /** The server's processes that are setting up a follower. They may wait for long, and not notice that we left. */
  readonly #settingUp = new Set<string>()
  #isClosed = false

  constructor(connection: Connection<'postgres'>, capturer: Capturer, clock: Clock) {
    const catalog = new Session(connection, 'catalog')
    const rows = new Session(connection, 'rows')
    this.#connection = connection
    this.#clock = clock
    this.#server = { capturer, catalog, types: new Types(catalog), commits: new RecentCommits() }
    this.#reader = new Reader(this.#server, rows)
    this.#sessions = [catalog, rows]
  }

  names(): Promise<TableName[]> {
    return listTables(this.#server)
  }

  describe(names: readonly TableName[]): Promise<Table[]> {
    return describeTables(this.#server, names)
  }

  async check(tables: readonly Subject[]): Promise<Remark[]> {
    const server = this.#server
    const general = await checkServer(server)
    if (general.some(({ code }) => code === 'old-server')) return general
    const { unfit, denied, warnings } = await checkTables(server, tables)
    const unpublished =
      server.capturer.publication === undefined ? [] : await checkPublication(server, tables)
    return [...general, ...unfit, ...denied, ...unpublished, ...warnings]
  }

  async follow(request: FollowRequest): Promise<Follower> {
    const session = new Session(this.#connection, 'replication')
    this.#sessions.push(session)
    if (this.#isClosed) session.close()
    const pid = (await session.run('SELECT pg_backend_pid() AS pid'))[0]?.pid as string
    this.#settingUp.add(pid)
    try {
      const follower = await follow(this.#server, session, request, this.#clock)
      this.#followers.push(follower)
      return follower
    } catch (error) {
      session.close()
      throw error
    } finally {
      this.#settingUp.delete(pid)
    }
  }

  now(): Promise<LogPosition> {
    return logEnd(this.#server.catalog)
  }

  hasReached(position: LogPosition, target: LogPosition): boolean {
    return lsnOf(position) >= lsnOf(target)
  }

  read(table: Subject, request: ChunkRequest): Promise<Chunk> {
    return this.#reader.read(table, request)
  }

  lookUp(table: Subject, keys: readonly string[]): Promise<(string | undefined)[]> {
    return this.#reader.lookUp(table, keys)
  }

  backlog(): Promise<Backlog> {
    return backlogOf(this.#server)
  }

  async detach(): Promise<string[]> {
    if (this.#server.capturer.id === undefined) return []
    const name = ownName(this.#server.capturer)
    const removed: string[] = []
    if (await dropSlot(this.#server, true)) removed.push(`the replication slot "${name}"`)
    if (await dropPublication(this.#server)) removed.push(`the publication "${name}"`)
    return removed
  }

  async close(): Promise<void> {
    this.#isClosed = true
    const closeSessions = (): void => {
      for (const session of this.#sessions) session.close()
    }
    await Promise.all(this.#followers.map((follower) => follower.close()))
    if (this.#settingUp.size > 0) {
      const cancel = systemClock.after(FAREWELL_MS, closeSessions)
      const end = 'SELECT pg_terminate_backend(pid) FROM unnest($1::int[]) pid'
      await this.#server.catalog.select(end, [...this.#settingUp]).catch(() => {})
      cancel()
    }
    closeSessions()
  }
}
