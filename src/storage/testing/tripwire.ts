import type { Halves } from '../paired/paired-storage.ts'

/** The moments of an owner's commit, in order. */
export const MOMENTS = ['before the store', 'after the store', 'before the log', 'after the log'] as const
export type Moment = (typeof MOMENTS)[number]

/** Lets a test act in the middle of a commit: throw as a crash would, or wait as a frozen worker would. */
export class Tripwire {
  readonly halves: Halves
  readonly #acts = new Map<Moment, () => Promise<void>>()

  constructor({ log, store, cluster }: Halves) {
    const around = async <Result>(place: 'store' | 'log', work: () => Promise<Result>): Promise<Result> => {
      await this.#pass(`before the ${place}`)
      const result = await work()
      await this.#pass(`after the ${place}`)
      return result
    }
    this.halves = {
      cluster,
      log: withMethod(log, 'openPublisher', async (name, shard) => {
        const publisher = await log.openPublisher(name, shard)
        return withMethod(publisher, 'publish', (messages) =>
          around('log', () => publisher.publish(messages)),
        )
      }),
      store: withMethod(store, 'claim', async (name) => {
        const fence = await store.claim(name)
        return withMethod(fence, 'write', (change) => around('store', () => fence.write(change)))
      }),
    }
  }

  /** Acts once, when any owner next comes to this moment. */
  at(moment: Moment, act: () => Promise<void>): void {
    this.#acts.set(moment, act)
  }

  async #pass(moment: Moment): Promise<void> {
    const act = this.#acts.get(moment)
    this.#acts.delete(moment)
    await act?.()
  }
}

function withMethod<Target extends object, Name extends keyof Target>(
  target: Target,
  name: Name,
  method: Target[Name],
): Target {
  return new Proxy(target, {
    get(_, asked) {
      const value = asked === name ? method : Reflect.get(target, asked)
      return typeof value === 'function' ? value.bind(target) : value
    },
  })
}
