import { type API, type Broker, type ConnectionOptions, metadataV10 } from '@platformatic/kafka'
import { addressOf, connectionOptions, parseBroker } from './connection-options.ts'
import { closedError, errorId, isKafkaError, KafkaError, NO_ANSWER, refused } from './errors.ts'
import { Line, REQUEST_TIMEOUT_MS } from './line.ts'
import { LinePool } from './line-pool.ts'
import type { ConnectionSettings } from './settings.ts'
import { type Abilities, apiVersions } from './wire/api-versions.ts'
import { findCoordinator } from './wire/find-coordinator.ts'

export { errorId, isKafkaError, KafkaError, NO_ANSWER, refused } from './errors.ts'
export type { Line } from './line.ts'
export { retrying } from './retry.ts'
export type { Broker }

export interface Topic {
  readonly name: string
  /** Differs once the topic has been deleted and made again. */
  readonly id: string
  /** By partition. Undefined while a partition has no leader. */
  readonly leaders: readonly (Broker | undefined)[]
}

/** Speaks to one cluster as one user. It connects on first use, and repeats no request by itself. */
export class KafkaClient {
  readonly settings: ConnectionSettings
  readonly #place: string
  readonly #optionsFor: (broker: Broker) => ConnectionOptions
  readonly #lines = new Set<Line>()
  readonly #pools = new Map<string, LinePool>()
  #brokers: readonly Broker[] = []
  #lastAnswered: Broker | undefined
  #controller: Broker | undefined
  #abilities: Abilities | undefined
  #closed = false

  /** `place` is the path of the settings, for errors. */
  constructor(settings: ConnectionSettings, place = 'log') {
    this.settings = settings
    this.#place = place
    this.#optionsFor = connectionOptions(settings, place)
  }

  /** A connection of the caller's own, for requests that the broker holds back, such as Fetch and JoinGroup. */
  openLine(broker: Broker, timeoutMs = REQUEST_TIMEOUT_MS): Line {
    if (this.#closed) throw closedError()
    const line: Line = new Line({
      broker,
      clientId: this.settings.clientId,
      options: this.#optionsFor(broker),
      place: this.#place,
      timeoutMs,
      onClosed: () => this.#lines.delete(line),
    })
    this.#lines.add(line)
    return line
  }

  /** Sends a request that is answered promptly, on a connection that is not busy. Throws as `Line.send` does. */
  send<Args extends unknown[], Response>(
    broker: Broker,
    api: API<Args, Response>,
    ...args: Args
  ): Promise<Response> {
    const address = addressOf(broker)
    const pool = this.#pools.get(address) ?? new LinePool(() => this.openLine(broker))
    this.#pools.set(address, pool)
    return pool.use((line) => line.send(api, ...args))
  }

  /** As `send`, to the first broker that answers. */
  async sendToAny<Args extends unknown[], Response>(
    api: API<Args, Response>,
    ...args: Args
  ): Promise<Response> {
    const known = [this.#lastAnswered ?? [], this.settings.brokers.map(parseBroker), this.#brokers].flat()
    let failure: unknown
    for (const broker of new Map(known.map((broker) => [addressOf(broker), broker])).values()) {
      try {
        const response = await this.send(broker, api, ...args)
        this.#lastAnswered = broker
        return response
      } catch (error) {
        if (!isKafkaError(error, NO_ANSWER)) throw error
        failure ??= error
      }
    }
    throw failure
  }

  /** Those of these topics that exist, as a broker sees them now. Asking never makes one. */
  async metadata(names: readonly string[]): Promise<Map<string, Topic>> {
    await this.abilities()
    const response = await despiteErrors(this.sendToAny(metadataV10.api, [...new Set(names)], false, false))
    const brokers = new Map(response.brokers.map(({ nodeId, host, port }) => [nodeId, { host, port }]))
    this.#brokers = [...brokers.values()]
    this.#controller = brokers.get(response.controllerId)
    const topics = new Map<string, Topic>()
    for (const { name, topicId, errorCode, partitions } of response.topics) {
      if (!name || errorId(errorCode) === 'UNKNOWN_TOPIC_OR_PARTITION') continue
      if (errorCode !== 0) throw refused(errorCode, `describe the topic "${name}"`)
      const leaders = partitions
        .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
        .map(({ leaderId }) => brokers.get(leaderId))
      topics.set(name, { name, id: topicId, leaders })
    }
    return topics
  }

  /** All that this user may see, but for Kafka's own. */
  async topicNames(): Promise<string[]> {
    await this.abilities()
    const { topics } = await despiteErrors(this.sendToAny(metadataV10.api, null, false, false))
    return topics.flatMap(({ name, isInternal }) => (name && !isInternal ? [name] : []))
  }

  /** The broker that takes requests to make and delete topics. */
  async controller(): Promise<Broker> {
    await this.metadata([])
    if (this.#controller) return this.#controller
    throw new KafkaError('NOT_CONTROLLER', true, {
      code: 'kafka-error',
      cause: 'Kafka has no controller now',
    })
  }

  /** The broker in charge of a consumer group or a transactional id. */
  async coordinator(kind: 'group' | 'transaction', key: string): Promise<Broker> {
    const found = await this.sendToAny(findCoordinator, key, kind === 'group' ? 0 : 1)
    if (found.errorCode === 0) return { host: found.host, port: found.port }
    throw refused(found.errorCode, `find the coordinator of the ${kind} "${key}"`, found.errorMessage)
  }

  /** What the cluster could do when it was first asked. Throws if it is too old. */
  async abilities(): Promise<Abilities> {
    this.#abilities ??= await this.sendToAny(apiVersions)
    if ((this.#abilities.versions.get(metadataV10.api.key) ?? 0) >= metadataV10.api.version) {
      return this.#abilities
    }
    throw new KafkaError('UNSUPPORTED_VERSION', false, {
      code: 'kafka-too-old',
      place: `${this.#place}.brokers`,
      cause: 'these brokers are older than Kafka 2.8',
      fix: 'Upgrade them.',
    })
  }

  /** Fails the requests under way, also on the lines that callers have opened. */
  close(): void {
    this.#closed = true
    for (const line of this.#lines) line.close()
  }
}

/** The answer to a request, even if parts of it hold error codes. */
export async function despiteErrors<Response>(request: Promise<Response>): Promise<Response> {
  try {
    return await request
  } catch (error) {
    if (isKafkaError(error) && error.response) return error.response as Response
    throw error
  }
}
