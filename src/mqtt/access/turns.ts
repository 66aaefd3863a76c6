export interface TurnLimits {
  readonly runningMax: number
  readonly waitingMax: number
  readonly waitingPerSourceMax: number
}

/** Runs a few jobs at a time. Their sources take turns, so that one with many holds up no other. */
export class Turns {
  readonly #limits: TurnLimits
  /** In the order of their turns. None is empty. */
  readonly #queues = new Map<string, (() => void)[]>()
  #running = 0
  #waiting = 0

  constructor(limits: TurnLimits) {
    this.#limits = limits
  }

  /** Gives undefined if too many wait already. */
  run<Result>(source: string, job: () => Promise<Result>): Promise<Result> | undefined {
    const queue = this.#queues.get(source) ?? []
    if (this.#waiting >= this.#limits.waitingMax || queue.length >= this.#limits.waitingPerSourceMax)
      return undefined
    const turn = new Promise<void>((begin) => queue.push(begin))
    this.#queues.set(source, queue)
    this.#waiting++
    this.#beginNext()
    return turn.then(job).finally(() => {
      this.#running--
      this.#beginNext()
    })
  }

  #beginNext(): void {
    const [next] = this.#queues
    if (!next || this.#running >= this.#limits.runningMax) return
    const [source, queue] = next
    this.#waiting--
    this.#running++
    queue.shift()?.()
    this.#queues.delete(source)
    if (queue.length > 0) this.#queues.set(source, queue)
  }
}
