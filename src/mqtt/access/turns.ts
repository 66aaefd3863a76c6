export interface TurnLimits {
  readonly runningMax: number
  readonly waitingMax: number
  readonly waitingPerSourceMax: number
}

/** Tells each job that waits whether it may begin, or has lost its place. */
type Queue = ((mayBegin: boolean) => void)[]

/** Runs a few jobs at a time. Their sources take turns, so that one with many holds up no other. */
export class Turns {
  readonly #limits: TurnLimits
  /** In the order of their turns. None is empty. */
  readonly #queues = new Map<string, Queue>()
  #running = 0
  #waiting = 0

  constructor(limits: TurnLimits) {
    this.#limits = limits
  }

  /** When all places are taken, a source may have one from another that has more. */
  hasRoomFor(source: string): boolean {
    const own = this.#queues.get(source)?.length ?? 0
    if (own >= this.#limits.waitingPerSourceMax) return false
    return this.#waiting < this.#limits.waitingMax || this.#longestQueue().length > own + 1
  }

  /** Resolves to undefined if the job got no place, or lost it. */
  async run<Result>(source: string, job: () => Promise<Result>): Promise<Result | undefined> {
    if (!this.hasRoomFor(source) || !(await this.#wait(source))) return undefined
    try {
      return await job()
    } finally {
      this.#running--
      this.#beginNext()
    }
  }

  #wait(source: string): Promise<boolean> {
    if (this.#waiting < this.#limits.waitingMax) this.#waiting++
    else this.#longestQueue().pop()?.(false)
    const queue = this.#queues.get(source) ?? []
    this.#queues.set(source, queue)
    return new Promise((tell) => {
      queue.push(tell)
      this.#beginNext()
    })
  }

  #longestQueue(): Queue {
    let longest: Queue = []
    for (const queue of this.#queues.values()) if (queue.length > longest.length) longest = queue
    return longest
  }

  #beginNext(): void {
    const [next] = this.#queues
    if (!next || this.#running >= this.#limits.runningMax) return
    const [source, queue] = next
    this.#waiting--
    this.#running++
    queue.shift()?.(true)
    this.#queues.delete(source)
    if (queue.length > 0) this.#queues.set(source, queue)
  }
}
