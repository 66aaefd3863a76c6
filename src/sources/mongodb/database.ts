import type { Connection } from '../../connections/settings.ts'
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
import { collectionNames, describeCollections } from './catalog.ts'
import { chunkOf, chunkQuery } from './chunks.ts'
import { findAt, findSince } from './find.ts'
import { StreamFollower } from './follower.ts'
import { backlogAt, requirePosition } from './oplog.ts'
import { positionAt, timeOf } from './position.ts'
import { remarksOn } from './remarks.ts'
import { Server } from './server.ts'
import { lastWriteIn, type Topology, topologyOf } from './topology.ts'

/** The server keeps nothing for a source, so it does not matter who asks. */
export function openDatabase(connection: Connection<'mongodb'>, _capturer: Capturer): Database {
  return new MongoDatabase(new Server(connection.settings))
}

class MongoDatabase implements Database {
  readonly #server: Server
  #topology: Promise<Topology> | undefined
  #follower: StreamFollower | undefined

  constructor(server: Server) {
    this.#server = server
  }

  names(): Promise<TableName[]> {
    return this.#server.call(() => collectionNames(this.#server))
  }

  describe(names: readonly TableName[]): Promise<Table[]> {
    return this.#server.call(() => describeCollections(this.#server, names))
  }

  check(): Promise<Remark[]> {
    return this.#server.call(() => remarksOn(this.#server))
  }

  follow(request: FollowRequest): Promise<Follower> {
    return this.#withTopology(async (topology) => {
      if (request.from !== undefined) await requirePosition(this.#server, topology, request.from)
      const follower = new StreamFollower(this.#server, topology, request, request.from ?? (await this.now()))
      await this.#follower?.close()
      this.#follower = follower
      await follower.open()
      return follower
    })
  }

  now(): Promise<LogPosition> {
    return this.#withTopology(async (topology) => {
      const time = lastWriteIn(await this.#server.command({ hello: 1 }))
      if (this.#follower && this.#follower.time < time) this.#follower.hurry()
      return positionAt(time, topology)
    })
  }

  hasReached(position: LogPosition, target: LogPosition): boolean {
    return timeOf(position) >= timeOf(target)
  }

  read(table: Subject, request: ChunkRequest): Promise<Chunk> {
    return this.#withTopology(async (topology) => {
      const query = chunkQuery(table, request)
      const given = this.#follower?.time ?? 0n
      this.#follower?.hurry()
      // A router's stream passes the present only when every shard has written again, so its chunks are of the past.
      const past = topology.isSharded && given > 0n ? await findAt(this.#server, query, given) : undefined
      const found = past ?? (await findSince(this.#server, query, given))
      return { ...chunkOf(table, query, found, request.lengthMax), asOf: positionAt(found.time, topology) }
    })
  }

  backlog(position: LogPosition): Promise<Backlog> {
    return this.#withTopology((topology) => backlogAt(this.#server, topology, position))
  }

  async detach(): Promise<string[]> {
    return []
  }

  async close(): Promise<void> {
    await this.#follower?.close()
    await this.#server.close()
  }

  #withTopology<Result>(work: (topology: Topology) => Promise<Result>): Promise<Result> {
    return this.#server.call(async () => {
      this.#topology ??= topologyOf(this.#server)
      return work(await this.#topology)
    })
  }
}
