import { randomBytes } from 'node:crypto'
import type { Runtime } from '../../../runtime/runtime.ts'
import type { Difference, Findings } from '../../../runtime/verify/verifier.ts'
import type { View } from '../../view.ts'
import { ORDER_SUBJECT, type Order, type Repair } from '../order.ts'
import type { Suspicion } from './audit.ts'
import { awaitOrders } from './await-orders.ts'

/** What the worker is asked to mend in one turn. */
const REPAIRS_MAX = 2048
const CHARACTERS_MAX = 4 * 2 ** 20

/** Lists the differences that are confirmed and, if it is to, has the view's worker mend them. */
export class Reporter {
  hasOrdered = false
  readonly #view: View
  readonly #runtime: Runtime
  readonly #signal: AbortSignal | undefined
  readonly #findings: Findings
  readonly #repairs: boolean
  /** By a partition of the shard that is to make them. */
  readonly #waiting = new Map<number, Repair[]>()
  #count = 0
  #characters = 0

  constructor(
    view: View,
    runtime: Runtime,
    signal: AbortSignal | undefined,
    findings: Findings,
    repairs: boolean,
  ) {
    this.#view = view
    this.#runtime = runtime
    this.#signal = signal
    this.#findings = findings
    this.#repairs = repairs
  }

  suspect(round: number, difference: Difference, repair: Repair, partition = 0): Suspicion {
    const confirm = async (): Promise<void> => {
      this.#findings.add(difference)
      if (!this.#repairs) return
      if (!this.#waiting.get(partition)?.push(repair)) this.#waiting.set(partition, [repair])
      this.#characters += JSON.stringify(repair).length
      if (++this.#count >= REPAIRS_MAX || this.#characters >= CHARACTERS_MAX) await this.mendWaiting()
    }
    return { round, confirm }
  }

  async mendWaiting(): Promise<void> {
    if (this.#count === 0) return
    const [{ name, fingerprint }, { storage, queue, clock }] = [this.#view, this.#runtime]
    const writes = [...this.#waiting].map(([shard, repairs]) =>
      queue.update({
        id: `r${randomBytes(8).toString('hex')}`,
        stage: name,
        intake: false,
        shard,
        timeMs: clock.nowMs(),
        requested: true,
        group: 'Data validation',
        reason:
          'This is a repair that `millrace verify --repair` has asked for. The view makes it as soon as it runs.',
        message: '{}',
        subject: ORDER_SUBJECT,
        context: JSON.stringify({ fingerprint, repairs } satisfies Order),
      }),
    )
    this.hasOrdered = true
    this.#waiting.clear()
    this.#count = 0
    this.#characters = 0
    await storage.commit({ writes, messages: [] })
    await awaitOrders(name, this.#runtime, this.#signal)
  }
}
