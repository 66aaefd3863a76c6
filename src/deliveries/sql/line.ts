import { messageOf } from '../../model/problem.ts'
import { closed, Failure } from './dialect.ts'

/** Connects until `signal` ends the connection. `onEnd` is called if anything else does. */
type Connect<Client> = (signal: AbortSignal, onEnd: () => void) => Promise<Client>

/** A connection to a server, made on first use and again after it has ended. */
export class Line<Client> {
  readonly #connect: Connect<Client>
  #attempt = new AbortController()
  #client: Client | undefined
  #closed = false

  constructor(connect: Connect<Client>) {
    this.#connect = connect
  }

  /** All of the work has the same client, so that a transaction never goes on over a new connection. */
  async use<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw closed()
    try {
      return await work(this.#client ?? (await this.#open()))
    } catch (error) {
      if (error instanceof Failure && error.fault === 'lost') this.#drop(this.#attempt)
      throw error
    }
  }

  close(): void {
    this.#closed = true
    this.#drop(this.#attempt)
  }

  async #open(): Promise<Client> {
    const attempt = new AbortController()
    this.#attempt = attempt
    try {
      const client = await this.#connect(attempt.signal, () => this.#drop(attempt))
      attempt.signal.throwIfAborted()
      this.#client = client
      return client
    } catch (error) {
      this.#drop(attempt)
      // A host with several addresses fails with one error for each, and no message of its own.
      throw new Failure('unavailable', messageOf(error instanceof AggregateError ? error.errors[0] : error))
    }
  }

  #drop(attempt: AbortController): void {
    if (attempt === this.#attempt) this.#client = undefined
    attempt.abort()
  }
}
