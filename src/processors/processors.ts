import { MillraceError, type Problem } from '../model/problem.ts'
import { suggest } from '../model/suggest.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { isStateful, type Processor } from './processor.ts'

export interface Rewound {
  /** Entries of the replay queue that were removed, as their messages will be read again. */
  readonly unqueued: number
  readonly warnings: Problem[]
}

/** The processors of an open project. */
export class Processors {
  readonly #all: readonly Processor[]
  readonly #runtime: Runtime

  constructor(all: readonly Processor[], runtime: Runtime) {
    this.#all = all
    this.#runtime = runtime
  }

  async rewind(name: string, resets: boolean): Promise<Rewound> {
    const processor = this.#all.find((each) => each.name === name)
    const stage = this.#runtime.stages.find((each) => each.name === name)
    if (!processor || !stage) {
      const cause = `the project has no processor ${JSON.stringify(name)}.`
      const fix = suggest(
        name,
        this.#all.map((each) => each.name),
      )
      throw new MillraceError('not-found', { code: 'unknown-processor', cause, fix })
    }
    const unqueued = await this.#runtime.rewind(stage, resets)
    const keptState = {
      code: 'kept-state',
      cause: `the durable caches of "${name}" keep what the first reading put there.`,
      fix: 'To empty them, rewind again with --reset.',
    }
    return { unqueued, warnings: isStateful(processor) && !resets ? [keptState] : [] }
  }
}
