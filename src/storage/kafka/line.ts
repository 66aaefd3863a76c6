import {
  type API,
  type Broker,
  Connection,
  type ConnectionOptions,
  protocolAPIsById,
} from '@platformatic/kafka'
import { addressOf } from './connection-options.ts'
import { closedError, explain, type KafkaError } from './errors.ts'

export const REQUEST_TIMEOUT_MS = 15_000

export interface LineSettings {
  readonly broker: Broker
  readonly clientId: string
  readonly options: ConnectionOptions
  /** The path of the connection's settings, for errors. */
  readonly place: string
  readonly timeoutMs: number
  readonly onClosed: () => void
}

/**
 * One connection to a broker, made on first use. The broker answers its requests one at a time, in order.
 * It closes for good when an answer fails to come.
 */
export class Line {
  readonly #settings: LineSettings
  readonly #connection: Connection
  readonly #waiting = new Set<(error: KafkaError) => void>()
  #connected: Promise<void> | undefined
  #failure: KafkaError | undefined

  constructor(settings: LineSettings) {
    this.#settings = settings
    this.#connection = new Connection(settings.clientId, settings.options)
    this.#connection.on('error', (error) => this.#fail(error))
    this.#connection.on('close', () => this.#fail(new Error('it closed the connection')))
  }

  get broker(): Broker {
    return this.#settings.broker
  }

  get closed(): boolean {
    return this.#failure !== undefined
  }

  /** Throws a `KafkaError`, also if any part of the answer holds an error code. */
  send<Args extends unknown[], Response>(api: API<Args, Response>, ...args: Args): Promise<Response> {
    if (this.#failure) return Promise.reject(this.#failure)
    const { timeoutMs } = this.#settings
    let timer: NodeJS.Timeout
    let abandon: (error: KafkaError) => void
    return new Promise<Response>((resolve, reject) => {
      abandon = reject
      this.#waiting.add(reject)
      timer = setTimeout(() => this.#fail(new Error(`it was silent for ${timeoutMs / 1000} s`)), timeoutMs)
      this.#ready()
        .then(() => api.async(this.#connection, ...args))
        .then(resolve, (error) => reject(this.#explain(error, protocolAPIsById[api.key])))
    }).finally(() => {
      clearTimeout(timer)
      this.#waiting.delete(abandon)
    })
  }

  /** Fails the requests under way. */
  close(): void {
    this.#fail(closedError())
  }

  async #ready(): Promise<void> {
    const { host, port } = this.broker
    this.#connected ??= Promise.resolve(this.#connection.connect(host, port))
    await this.#connected
    if (this.#connection.status === 'reauthenticating') await this.#connection.ready()
  }

  #explain(error: unknown, request = 'a request'): KafkaError {
    return explain(error, addressOf(this.broker), this.#settings.place, request)
  }

  #fail(error: unknown): void {
    if (this.#failure) return
    this.#failure = this.#explain(error)
    for (const reject of this.#waiting) reject(this.#failure)
    this.#connection.close(() => {})
    this.#connection.socket?.destroy()
    // Ends the driver's wait for the connection, whose timer would hold the process.
    this.#connection.emit('close')
    this.#settings.onClosed()
  }
}
