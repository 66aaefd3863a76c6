import { groupBy } from '../../../model/group-by.ts'
import type { Position, Shard } from '../../log.ts'
import type { Broker, Topic } from '../client.ts'
import { addressOf } from '../connection-options.ts'
import { marksOf, positionOf } from '../position.ts'
import type { Route, Routes } from '../routes.ts'
import { Cursor } from './cursor.ts'

/** The cursors that one fetch can serve. */
export interface Feed {
  readonly leader: Broker
  readonly cursors: readonly [Cursor, ...Cursor[]]
}

interface Followed {
  readonly route: Route
  /** Streams with the same lane have the same client and different topics: a fetch names a partition once. */
  readonly lane: string
  topicId: string | undefined
  leaders: Topic['leaders']
  readonly cursors: Map<number, Cursor>
}

/** A cursor for each partition that a shard has of some streams. */
export class Cursors {
  /** The streams whose topic has been deleted and made again. */
  readonly replaced = new Set<string>()
  readonly #shard: Shard
  readonly #followed: Followed[]

  constructor(routes: Routes, streams: readonly string[], from: Position, shard: Shard) {
    this.#shard = shard
    const marks = marksOf(from)
    const all = [...new Set(streams)].map((stream) => routes.of(stream))
    this.#followed = all.map((route, index) => {
      const sharers = all.slice(0, index).filter(({ topic }) => topic === route.topic).length
      const lane = `${all.findIndex(({ client }) => client === route.client)}.${sharers}`
      const mark = marks.get(route.stream)
      const followed: Followed = { route, lane, topicId: undefined, leaders: [], cursors: new Map() }
      if (mark?.topic !== route.topic) return followed
      followed.topicId = mark.id
      for (const [partition, offset] of Object.entries(mark.offsets)) this.#add(followed, +partition, offset)
      return followed
    })
  }

  get all(): Cursor[] {
    return this.#followed.flatMap(({ cursors }) => [...cursors.values()])
  }

  get position(): Position {
    return positionAt(new Map(this.all.map((cursor) => [cursor, cursor.offset])))
  }

  /** Follows the topics' partitions and leaders. A topic that is not listed keeps its cursors, for it may only be out of sight. */
  update(topics: ReadonlyMap<string, Topic>): void {
    for (const followed of this.#followed) {
      const topic = topics.get(followed.route.stream)
      followed.leaders = topic?.leaders ?? []
      if (!topic) continue
      if (followed.topicId !== undefined && topic.id !== followed.topicId) {
        followed.cursors.clear()
        this.replaced.add(followed.route.stream)
      }
      followed.topicId = topic.id
      for (const partition of topic.leaders.keys()) {
        if (!followed.cursors.has(partition)) this.#add(followed, partition, 0)
      }
    }
  }

  /** By a name that stays the same while the leader does. Partitions without a leader are in none. */
  feeds(): Map<string, Feed> {
    const led = this.#followed.flatMap(({ lane, leaders, cursors }) =>
      [...cursors.values()].flatMap((cursor) => {
        const leader = leaders[cursor.partition]
        return leader ? [{ name: `${lane} ${addressOf(leader)}`, leader, cursor }] : []
      }),
    )
    return new Map(
      [...groupBy(led, ({ name }) => name)].map(([name, [first, ...others]]) => [
        name,
        { leader: first.leader, cursors: [first.cursor, ...others.map(({ cursor }) => cursor)] },
      ]),
    )
  }

  #add({ route, topicId, cursors }: Followed, partition: number, offset: number): void {
    if (partition % this.#shard.count !== this.#shard.index) return
    cursors.set(partition, new Cursor(route, topicId as string, partition, offset))
  }
}

export function positionAt(offsets: ReadonlyMap<Cursor, number>): Position {
  return positionOf(
    [...groupBy(offsets, ([{ route }]) => route)].map(([{ stream, topic }, entries]) => ({
      stream,
      topic,
      id: entries[0][0].topicId,
      offsets: Object.fromEntries(entries.map(([{ partition }, offset]) => [partition, offset])),
    })),
  )
}
