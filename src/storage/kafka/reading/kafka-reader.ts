import { setTimeout as sleep } from 'node:timers/promises'
import type { Batch, Position, Reader, ReaderRequest, ReadLimits } from '../../log.ts'
import type { Line, Topic } from '../client.ts'
import { edgesOf } from '../offsets.ts'
import { PATIENCE_MS, pauseMs, retrying } from '../retry.ts'
import { leaderOf, type Topics } from '../topics.ts'
import { Batcher } from './batcher.ts'
import { Cursors, type Feed } from './cursors.ts'
import { Failures } from './failures.ts'
import { fetchInto } from './fetch-into.ts'

/** For each broker: no fetch begins while this much is waiting, and none asks for more. */
const PREFETCH_BYTES = 2 * 2 ** 20
/**
 * How long a broker may hold a fetch for which it has nothing. A message ends that at once, but a partition that joins
 * the feed, or the end of a failure, has to wait for it.
 */
const POLL_MS = { settled: 2500, unsettled: 500 }
/** How often the brokers are asked for new partitions and leaders, and while a topic is missing. */
const SURVEY_MS = 2000
const SURVEY_MISSING_MS = 250
const SURVEY = 'survey'

/** Fetches in the background, with one connection to each leader, until it is closed. It outlives every failure. */
export class KafkaReader implements Reader {
  readonly #topics: Topics
  readonly #request: ReaderRequest
  readonly #onClosed: () => void
  readonly #cursors: Cursors
  readonly #failures: Failures
  readonly #batcher = new Batcher()
  readonly #missed = new Set<string>()
  readonly #closing = new AbortController()
  /** By the name of the feed, as are the lines. */
  readonly #following = new Set<string>()
  readonly #lines = new Map<string, Line>()
  readonly #awaitingRoom: (() => void)[] = []
  #feeds = new Map<string, Feed>()
  #surveying: Promise<void> | undefined
  #isComplete = false

  constructor(topics: Topics, request: ReaderRequest, onClosed: () => void) {
    this.#topics = topics
    this.#request = request
    this.#onClosed = onClosed
    this.#cursors = new Cursors(topics.routes, request.streams, request.from, request.shard)
    this.#failures = new Failures(() => this.#wake())
  }

  get position(): Position {
    return this.#cursors.position
  }

  get missed(): readonly string[] {
    return [...new Set([...this.#missed, ...this.#cursors.replaced])]
  }

  /** Once this resolves, `position` and `missed` hold for the topics as they are. */
  async start(): Promise<void> {
    const [found, starts, ends] = await retrying(PATIENCE_MS, async () => {
      const found = await this.#topics.find(this.#request.streams)
      const { routes } = this.#topics
      return Promise.all([found, edgesOf(routes, found, 'start'), edgesOf(routes, found, 'end')])
    })
    this.#cursors.update(found)
    for (const cursor of this.#cursors.all) {
      cursor.expect(ends.get(cursor.route.stream)?.[cursor.partition] ?? 0)
      const start = starts.get(cursor.route.stream)?.[cursor.partition] ?? 0
      if (start <= cursor.offset) continue
      cursor.restartAt(start)
      this.#missed.add(cursor.route.stream)
    }
    this.#arrange(found)
    void this.#keepSurveying()
  }

  async next(limits: ReadLimits): Promise<Batch | undefined> {
    const batch = this.#batcher.take(this.#cursors.all, limits)
    this.#offerRoom()
    if (!batch) this.#failures.throwIfAny()
    return batch
  }

  async close(): Promise<void> {
    this.#closing.abort()
    for (const line of this.#lines.values()) line.close()
    this.#offerRoom()
    this.#onClosed()
  }

  get #closed(): boolean {
    return this.#closing.signal.aborted
  }

  async #keepSurveying(): Promise<void> {
    while (await this.#pause(this.#isComplete ? SURVEY_MS : SURVEY_MISSING_MS)) await this.#survey()
  }

  /** One at a time, so that an older answer never follows a newer one. */
  #survey(): Promise<void> {
    this.#surveying ??= this.#lookAtTopics()
      .then(
        () => this.#failures.clear(SURVEY),
        (error) => this.#failures.note(SURVEY, error),
      )
      .finally(() => {
        this.#surveying = undefined
      })
    return this.#surveying
  }

  async #lookAtTopics(): Promise<void> {
    const found = await this.#topics.find(this.#request.streams)
    const before = this.position
    this.#cursors.update(found)
    this.#arrange(found)
    if (this.position !== before) this.#wake()
    for (const { route, partition } of this.#cursors.all) {
      const topic = found.get(route.stream)
      if (topic) leaderOf(topic, partition)
    }
  }

  #arrange(found: ReadonlyMap<string, Topic>): void {
    this.#isComplete = this.#request.streams.every((stream) => found.get(stream)?.leaders.every(Boolean))
    this.#feeds = this.#cursors.feeds()
    for (const name of this.#feeds.keys()) if (!this.#following.has(name)) void this.#follow(name)
    this.#offerRoom()
  }

  async #follow(name: string): Promise<void> {
    this.#following.add(name)
    for (let turn = 0, failures = 0; !this.#closed; ) {
      const feed = this.#feeds.get(name)
      if (!feed) break
      if (feed.cursors.reduce((sum, { bufferedBytes }) => sum + bufferedBytes, 0) >= PREFETCH_BYTES) {
        await new Promise<void>((resolve) => this.#awaitingRoom.push(resolve))
        continue
      }
      try {
        const waitMs = this.#isComplete && failures === 0 ? POLL_MS.settled : POLL_MS.unsettled
        await this.#fetch(name, feed, turn++, waitMs)
        this.#failures.clear(name)
        failures = 0
      } catch (error) {
        this.#failures.note(name, error)
        if (await this.#pause(pauseMs(failures++))) await this.#survey()
      }
    }
    this.#lines.get(name)?.close()
    this.#lines.delete(name)
    this.#following.delete(name)
    this.#failures.clear(name)
  }

  async #fetch(name: string, feed: Feed, turn: number, waitMs: number): Promise<void> {
    let line = this.#lines.get(name)
    if (!line || line.closed) line = feed.cursors[0].route.client.openLine(feed.leader)
    this.#lines.set(name, line)
    const before = feed.cursors.map(({ fetchOffset }) => fetchOffset)
    const onMissed = (stream: string): void => void this.#missed.add(stream)
    try {
      await fetchInto(feed, { waitMs, bytesMax: PREFETCH_BYTES, turn, line, onMissed })
    } finally {
      if (feed.cursors.some(({ fetchOffset }, index) => fetchOffset !== before[index])) this.#wake()
    }
  }

  #offerRoom(): void {
    for (const resume of this.#awaitingRoom.splice(0)) resume()
  }

  #wake(): void {
    if (!this.#closed) this.#request.wake()
  }

  /** False once the reader is closed. */
  #pause(delayMs: number): Promise<boolean> {
    return sleep(delayMs, true, { signal: this.#closing.signal }).catch(() => false)
  }
}
