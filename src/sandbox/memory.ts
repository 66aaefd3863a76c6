/** Node's types leave it out. */
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer; grow(): unknown }
}

const PAGE_BYTES = 2 ** 16
/** QuickJS's own data and stack lie below its heap, and it takes no memory smaller than the minimum. */
const RESERVED_BYTES = 5.25 * 2 ** 20
const BYTES_MIN = 16 * 2 ** 20

/**
 * All that the machines of one thread can use, each in its turn. It is whole from the start, as the system gives pages
 * only once they are touched, so any wish for more is an overrun. QuickJS's own limit does not count sizes here.
 */
export class Memory {
  /** Whether an allocation has failed, whoever caught that. */
  exhausted = false
  readonly wasm: object
  readonly bytes: Buffer

  constructor(heapBytes: number) {
    const pages = Math.ceil(Math.max(BYTES_MIN, heapBytes + RESERVED_BYTES) / PAGE_BYTES)
    const wasm = new WebAssembly.Memory({ initial: pages, maximum: pages })
    wasm.grow = () => {
      this.exhausted = true
      throw this
    }
    this.wasm = wasm
    this.bytes = Buffer.from(wasm.buffer)
  }

  /** Makes it fit for the next machine, which expects zeros everywhere but in its heap. */
  clear(): void {
    this.bytes.fill(0, 0, RESERVED_BYTES)
    this.exhausted = false
  }
}
