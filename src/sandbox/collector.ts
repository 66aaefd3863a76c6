import type { Memory } from './memory.ts'

/** What a new runtime holds in `malloc_gc_threshold`, and how far into the runtime to look for that. */
const FIRST_THRESHOLD = 256 * 1024
const RUNTIME_BYTES = 256
const ROOM_BYTES_MIN = 2 ** 16

export interface Allocator {
  _malloc(bytes: number): number
  _free(start: number): void
}

/**
 * Has garbage with cycles collected before it fills the memory. In this build QuickJS goes by the number of allocations
 * alone, so a few hundred large ones would fail an innocent call. It exports no way to collect, hence the threshold.
 */
export class Collector {
  readonly #memory: Memory
  readonly #allocator: Allocator
  readonly #threshold: number
  readonly #makeObject: () => void
  /** It is time to collect once no free block is this large. */
  #roomBytes: number

  /** The runtime has to be new. Making an object is when QuickJS looks at the threshold. */
  constructor(memory: Memory, allocator: Allocator, runtime: number, makeObject: () => void) {
    const at = new Uint32Array(memory.bytes.buffer, runtime, RUNTIME_BYTES / 4).indexOf(FIRST_THRESHOLD)
    if (at === -1) throw new Error("This QuickJS keeps its collector's threshold elsewhere")
    this.#memory = memory
    this.#allocator = allocator
    this.#threshold = runtime + at * 4
    this.#makeObject = makeObject
    this.#roomBytes = this.#measure()
  }

  collectIfDue(): void {
    if (this.#memory.exhausted || this.#hasRoom(this.#roomBytes)) return
    this.#memory.bytes.writeUInt32LE(0, this.#threshold)
    this.#makeObject()
    this.#roomBytes = this.#measure()
  }

  /** About three quarters of the largest free block. */
  #measure(): number {
    let bytes = this.#memory.bytes.length
    while (bytes > ROOM_BYTES_MIN && !this.#hasRoom(bytes)) bytes = Math.floor(bytes * 0.9)
    return Math.floor(bytes * 0.8)
  }

  #hasRoom(bytes: number): boolean {
    const { exhausted } = this.#memory
    const start = this.#allocator._malloc(bytes)
    this.#allocator._free(start)
    this.#memory.exhausted = exhausted
    return start !== 0
  }
}
