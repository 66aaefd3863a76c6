import { BUFFER_BYTES } from '../../capture/database.ts'
import type { Place } from '../position.ts'
import { Bytes } from './bytes.ts'
import type { Transaction } from './transaction.ts'

/** One that is forgotten is treated, at its commit, like one from before the first start. */
const COUNT_MAX = 10_000
const BYTES_MAX = 4 * BUFFER_BYTES

/** @returns The id as the servers spell it in the XA COMMIT that they log, but in capitals. */
export function readXaPrepare(body: Buffer): { isOnePhase: boolean; id: string } {
  const bytes = new Bytes(body)
  const isOnePhase = bytes.uint(1) !== 0
  const format = bytes.uint(4)
  const parts = [bytes.uint(4), bytes.uint(4)].map((length) => `X'${bytes.take(length).toString('hex')}'`)
  return { isOnePhase, id: `${parts.join(',')},${format}`.toUpperCase() }
}

/** The XA transactions whose rows are in the log, and whose fate is not. */
export class Prepared {
  readonly #byId = new Map<string, Transaction>()
  #bytes = 0

  /** Where the first of them begins. */
  get start(): Place | undefined {
    return this.#byId.values().next().value?.start
  }

  add(id: string, transaction: Transaction): void {
    this.remove(this.#byId.size < COUNT_MAX ? id : (this.#byId.keys().next().value as string))
    if (this.#bytes + transaction.bytes > BYTES_MAX) transaction.discard()
    this.#bytes += transaction.bytes
    this.#byId.set(id, transaction)
  }

  remove(id: string): Transaction | undefined {
    const transaction = this.#byId.get(id)
    this.#byId.delete(id)
    this.#bytes -= transaction?.bytes ?? 0
    return transaction
  }
}
