import type { LoggedMessage } from '../model/message.ts'
import { Halted, type StageSurroundings } from '../runtime/stage.ts'
import type { Script } from '../sandbox/contract.ts'
import type { Caller } from './caller.ts'
import { placeOf } from './places.ts'
import type { Processor } from './processor.ts'
import type { Fault } from './steps/contract.ts'

type Where = Pick<StageSurroundings, 'shard' | 'stored'>

interface Standstill {
  readonly place: string
  readonly rewinds: number | undefined
  readonly script: Script | undefined
  readonly halt: Halted
}

export function haltAt(message: LoggedMessage, { reason }: Fault, { name, settings }: Processor): Halted {
  return new Halted({
    code: 'stopped',
    cause: `"${name}" has stopped at ${placeOf(message)}. ${reason}`,
    fix: `Mend that, or let the message go with ${settings.mia ? '"onError": "dlq"' : '"onError: queue"'}.`,
  })
}

/** Where the script has stopped each shard. They outlive the workers, so that a retry repeats no side effect. */
export class Standstills {
  readonly #processor: Processor
  readonly #byShard = new Map<number, Standstill>()

  constructor(processor: Processor) {
    this.#processor = processor
  }

  note({ shard, stored }: Where, message: LoggedMessage, halt: Halted): void {
    const script = this.#processor.script?.current
    this.#byShard.set(shard.index, { place: placeOf(message), rewinds: stored.rewinds?.count, script, halt })
  }

  /** Throws the same halt again, unless the script has changed or the processor has been rewound. */
  async check({ shard, stored }: Where, next: LoggedMessage, caller: Caller | undefined): Promise<void> {
    const standstill = this.#byShard.get(shard.index)
    if (!standstill) return
    if (standstill.place === placeOf(next) && standstill.rewinds === stored.rewinds?.count) {
      await caller?.refresh()
      if (this.#processor.script?.current === standstill.script) throw standstill.halt
    }
    this.#byShard.delete(shard.index)
  }
}
