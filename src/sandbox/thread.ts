import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads'
import type { Logger } from '../model/logger.ts'
import { memoryFault, timeoutFault } from './faults.ts'
import {
  CELL_COUNT,
  Cell,
  type Fault,
  type Order,
  type Recipe,
  type Report,
  type ThreadData,
} from './protocol.ts'
import { Watchdog } from './watchdog.ts'

/**
 * Enough for a script's calls to reach QuickJS's own limit first, which tells the place. No more, as it is this stack that
 * stops `JSON.stringify`, whose time grows with the square of the depth.
 */
const STACK_MIB = 2

export interface Listener {
  ask(request: string): Promise<string>
  done(outcome: string | Fault): void
}

/** The call that cost the thread its life. Those just before it may have gone untold; they had asked nothing. */
export interface Casualty {
  readonly index: number
  readonly fault: Fault
}

interface Errand {
  readonly listener: Listener
  resolve(casualty?: Casualty): void
  reject(error: unknown): void
}

/** The host's end of one thread. It keeps the process alive only while it has an order. */
export class Thread {
  readonly #cells = new Int32Array(new SharedArrayBuffer(CELL_COUNT * Int32Array.BYTES_PER_ELEMENT))
  readonly #worker: Worker
  readonly #port: MessagePort
  readonly #watchdog: Watchdog
  readonly #recipe: Recipe
  readonly #logger: Logger
  #errand: Errand | undefined
  #ended: Promise<unknown> | undefined

  constructor(recipe: Recipe, logger: Logger) {
    const { port1, port2 } = new MessageChannel()
    this.#recipe = recipe
    this.#logger = logger
    this.#watchdog = new Watchdog(this.#cells, recipe.limits.timeoutMs)
    this.#worker = new Worker(new URL('./thread-main.js', import.meta.url), {
      workerData: { recipe, cells: this.#cells, port: port2 } satisfies ThreadData,
      transferList: [port2],
      env: {},
      execArgv: [],
      resourceLimits: { stackSizeMb: STACK_MIB },
    })
    this.#worker.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') this.#lose(memoryFault(recipe.limits))
      else this.#abandon(error)
    })
    this.#worker.on('exit', () => this.#abandon(new Error("The sandbox's thread has ended")))
    this.#worker.unref()
    this.#port = port1.on('message', (report: Report) => this.#hear(report))
    this.#port.unref()
  }

  get alive(): boolean {
    return this.#ended === undefined
  }

  /** After a casualty or a rejection the thread is no longer alive. */
  async obey(order: Order, listener: Listener, signal?: AbortSignal): Promise<Casualty | undefined> {
    const stop = (): void => void Atomics.store(this.#cells, Cell.stop, signal?.aborted ? 1 : 0)
    stop()
    Atomics.store(this.#cells, Cell.index, 0)
    signal?.addEventListener('abort', stop)
    const timer = setInterval(() => {
      if (this.#watchdog.check()) this.#lose(timeoutFault(this.#recipe.limits))
    }, this.#watchdog.everyMs)
    try {
      return await new Promise((resolve, reject) => {
        this.#errand = { listener, resolve, reject }
        this.#worker.postMessage(order)
      })
    } finally {
      this.#errand = undefined
      clearInterval(timer)
      signal?.removeEventListener('abort', stop)
    }
  }

  async end(): Promise<void> {
    this.#abandon(new Error('The sandbox is closed'))
    await this.#ended
  }

  #hear({ outcomes, line, request, finished, statFile }: Report): void {
    if (statFile) this.#watchdog.statFile = statFile
    const errand = this.#errand
    if (!errand) return
    try {
      for (const outcome of outcomes ?? []) if (this.alive) errand.listener.done(outcome)
      if (line) this.#logger[line[0]]({}, line[1])
      if (request !== undefined && this.alive) void this.#answer(request, errand.listener)
      if (finished) errand.resolve()
    } catch (error) {
      this.#abandon(error)
    }
  }

  async #answer(request: string, listener: Listener): Promise<void> {
    try {
      this.#watchdog.pause()
      this.#port.postMessage(await listener.ask(request))
      this.#watchdog.resume()
      Atomics.store(this.#cells, Cell.answered, 1)
      Atomics.notify(this.#cells, Cell.answered)
    } catch (error) {
      this.#abandon(error)
    }
  }

  #lose(fault: Fault): void {
    for (let next = receiveMessageOnPort(this.#port); next; next = receiveMessageOnPort(this.#port)) {
      // A request that was still on its way is one of the lost call's, and nothing waits for its answer.
      this.#hear({ ...next.message, request: undefined })
    }
    this.#errand?.resolve({ index: Atomics.load(this.#cells, Cell.index), fault })
    this.#stop()
  }

  #abandon(error: unknown): void {
    this.#errand?.reject(error)
    this.#stop()
  }

  #stop(): void {
    this.#errand = undefined
    this.#port.close()
    this.#ended ??= this.#worker.terminate()
  }
}
