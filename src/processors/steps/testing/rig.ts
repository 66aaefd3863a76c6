import type { LoggedMessage } from '../../../model/message.ts'
import type { Finding } from '../../../model/problem.ts'
import { defaultStream, type StreamDefinition } from '../../../model/stream.ts'
import type { Storage } from '../../../storage/storage.ts'
import type { Store, Write } from '../../../storage/store.ts'
import type { PlannedSteps, Stepped, Steps, StepsSurroundings } from '../contract.ts'
import { planSteps } from '../plan.ts'
import type { StepSettings } from '../settings.ts'

export type Input = Partial<StreamDefinition>

/** For steps that keep no state, and so open no table. */
const EMPTY_STORE = { tables: async (): Promise<string[]> => [] } as Store

export function planned(
  settings: StepSettings,
  input: Input = {},
  folder = '.',
): PlannedSteps & { findings: Finding[] } {
  const findings: Finding[] = []
  const plan = planSteps(settings, { ...defaultStream('people'), ...input }, folder, (found) =>
    findings.push(found),
  )
  return Object.assign(plan, { findings })
}

export function openStateless(plan: PlannedSteps): Promise<Steps> {
  return plan.open({ store: EMPTY_STORE, name: 'tidy', rewinds: 0, isNew: true, shard: 0, writes: [] })
}

export function logged(payload: string | null, key = '{"id":1}'): LoggedMessage {
  return { stream: 'people', key, payload, timeMs: 0 }
}

/** What steps that keep no state make of one message. */
export async function resultOf(
  settings: StepSettings,
  message: LoggedMessage,
  input: Input = {},
): Promise<Stepped['result']> {
  const [stepped] = await (await openStateless(planned(settings, input))).apply([message], false)
  return stepped?.result
}

/** Works steps on a store, as a processor does. */
export class Caller {
  readonly #storage: Storage
  readonly #steps: Steps

  private constructor(storage: Storage, steps: Steps) {
    this.#storage = storage
    this.#steps = steps
  }

  static async open(
    storage: Storage,
    plan: PlannedSteps,
    given: Partial<StepsSurroundings> = {},
  ): Promise<Caller> {
    const writes: Write[] = []
    const steps = await plan.open({
      store: storage.store,
      name: 'tidy',
      rewinds: 0,
      isNew: true,
      shard: 0,
      writes,
      ...given,
    })
    await storage.commit({ writes, messages: [] })
    return new Caller(storage, steps)
  }

  /** The results of the first `count` messages. */
  async take(
    messages: readonly LoggedMessage[],
    count = messages.length,
    isReplay = false,
  ): Promise<Stepped['result'][]> {
    const taken = (await this.#steps.apply(messages, isReplay)).slice(0, count)
    await this.#storage.commit({ writes: taken.flatMap(({ write }) => write ?? []), messages: [] })
    return taken.map(({ result }) => result)
  }
}
