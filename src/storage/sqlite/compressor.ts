// Node's own way to compress in the background makes an encoder for every block on the calling thread, and holds
// many at once. That cost a view as much as its hashing. One thread that takes the blocks in turn costs it nearly nothing.

import { Worker } from 'node:worker_threads'
import { type BrotliOptions, brotliCompressSync, constants } from 'node:zlib'

const PARAMS = { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 18 }

/** A smaller body is compressed sooner than the thread could be woken. */
const THREAD_BYTES_MIN = 32 * 1024
/** So much takes about as long as the thread does to start, so a short command never starts it. */
const START_AFTER_BYTES = 8 * 2 ** 20
/** What may wait for the thread. When it is that far behind, the caller does some of the work. */
const WAITING_BYTES_MAX = 12 * 2 ** 20

const THREAD = `
  const { parentPort, workerData } = require('node:worker_threads')
  const { brotliCompressSync } = require('node:zlib')
  parentPort.on('message', ({ at, length, options }) => {
    const compressed = new Uint8Array(brotliCompressSync(new Uint8Array(workerData, at, length), options))
    parentPort.postMessage(compressed, [compressed.buffer])
  })
`

interface Job {
  readonly body: Uint8Array
  resolve(compressed: Uint8Array): void
}

/** Compresses with Brotli, on a thread of its own once there is much to do. */
export class Compressor {
  #bytesSeen = 0
  #thread: Thread | undefined

  /** The caller may overwrite `body` as soon as this returns. */
  compress(body: Uint8Array): Uint8Array | Promise<Uint8Array> {
    if (body.length < THREAD_BYTES_MIN) return compressHere(body)
    this.#bytesSeen += body.length
    if (this.#bytesSeen > START_AFTER_BYTES) this.#thread ??= new Thread()
    return this.#thread?.offer(body) ?? compressHere(body)
  }

  async close(): Promise<void> {
    await this.#thread?.close()
  }
}

class Thread {
  readonly #shared = new Uint8Array(new SharedArrayBuffer(WAITING_BYTES_MAX))
  readonly #worker: Worker
  /** Oldest first, as they lie in `#shared`. */
  readonly #jobs: Job[] = []
  #end = 0
  #isRunning = false

  constructor() {
    const resourceLimits = { maxYoungGenerationSizeMb: 3 }
    const workerData = this.#shared.buffer
    this.#worker = new Worker(THREAD, { eval: true, execArgv: [], workerData, resourceLimits })
      .on('online', () => (this.#isRunning = true))
      .on('message', (compressed) => this.#finish(compressed))
      // An error is followed by the exit.
      .on('error', () => {})
      .on('exit', () => this.#takeBack())
    this.#worker.unref()
  }

  /** Undefined if it cannot take the body now. */
  offer(body: Uint8Array): Promise<Uint8Array> | undefined {
    const [at, { length }] = [this.#end, body]
    if (!this.#isRunning || at + length > this.#shared.length) return undefined
    this.#end += length
    const copy = this.#shared.subarray(at, this.#end)
    // Several times as fast as `set`, which copies into shared memory word by word.
    Buffer.from(copy.buffer, at, length).fill(body)
    this.#worker.ref()
    this.#worker.postMessage({ at, length, options: optionsFor(body) })
    return new Promise((resolve) => this.#jobs.push({ body: copy, resolve }))
  }

  async close(): Promise<void> {
    // A last reply would unref the thread, and the process could end before this resolves.
    await this.#worker.removeAllListeners('message').terminate()
  }

  #finish(compressed: Uint8Array): void {
    this.#jobs.shift()?.resolve(compressed)
    if (this.#jobs.length > 0) return
    this.#end = 0
    this.#worker.unref()
  }

  #takeBack(): void {
    this.#isRunning = false
    for (const { body, resolve } of this.#jobs.splice(0)) resolve(compressHere(body))
  }
}

export function compressHere(body: Uint8Array): Uint8Array {
  return brotliCompressSync(body, optionsFor(body))
}

function optionsFor({ length }: Uint8Array): BrotliOptions {
  return { params: PARAMS, chunkSize: Math.ceil(length / 4) }
}
