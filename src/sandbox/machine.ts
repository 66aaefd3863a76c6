// QuickJS through its C interface. The handles of quickjs-emscripten-core write to address 0 when memory runs out,
// and catch what a callback throws, which here is how a call is cut short.

import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import release from '@jitl/quickjs-wasmfile-release-sync'
import {
  type BorrowedHeapCharPointer,
  type EvalDetectModule,
  EvalFlags,
  type HostRefId,
  type IntrinsicsFlags,
  type JSContextPointer,
  type JSContextPointerPointer,
  JSPromiseStateEnum,
  type JSRuntimePointer,
  type JSValueConstPointerPointer,
  type JSValuePointer,
  newVariant,
  type QuickJSEmscriptenModule,
  type QuickJSFFI,
  type QuickJSSyncVariant,
} from 'quickjs-emscripten-core'
import { Collector } from './collector.ts'
import type { Memory } from './memory.ts'

/** Node's types leave it out. */
declare const WebAssembly: { compile(bytes: Uint8Array): Promise<object> }

/** Whoever is given one frees it, unless it is to last as long as the machine. */
export type Value = JSValuePointer

/** About 2,200 calls deep. */
const STACK_BYTES = 384 * 2 ** 10
const ARGUMENTS_MAX = 16
const WORD_BYTES = 4
const EVAL_MODES = {
  module: EvalFlags.JS_EVAL_TYPE_MODULE,
  strict: EvalFlags.JS_EVAL_FLAG_STRICT,
  sloppy: EvalFlags.JS_EVAL_TYPE_GLOBAL,
}

/** What the code in the machine threw. The machine is sound. */
export class Thrown {
  readonly value: Value

  constructor(value: Value) {
    this.value = value
  }
}

let compiled: Promise<object> | undefined

/** One instance. Once anything but `Thrown` has come out of it, it is only fit to drop. */
export class Machine {
  /** Is called now and then while code runs. True raises an error there that `catch` does not see. */
  onPoll: () => boolean = () => false
  readonly collector: Collector
  readonly #memory: Memory
  readonly #module: QuickJSEmscriptenModule
  readonly #ffi: QuickJSFFI
  readonly #heap: Buffer
  readonly #runtime: JSRuntimePointer
  readonly #context: JSContextPointer
  readonly #scratch: number
  readonly #functions: ((values: Value[]) => Value | undefined)[] = []
  readonly #length: Value
  readonly #quote: Value
  readonly #unquote: Value

  /** The machine that had the memory before is ruined. */
  static async create(memory: Memory): Promise<Machine> {
    const path = createRequire(import.meta.url).resolve('@jitl/quickjs-wasmfile-release-sync/wasm')
    compiled ??= readFile(path).then(WebAssembly.compile)
    memory.clear()
    const variant = newVariant(release as unknown as QuickJSSyncVariant, {
      wasmModule: await compiled,
      wasmMemory: memory.wasm,
      emscriptenModule: { printErr() {} } as object,
    })
    const load = (await variant.importModuleLoader()) as () => Promise<QuickJSEmscriptenModule>
    const module = await load()
    return new Machine(module, new (await variant.importFFI())(module), memory)
  }

  private constructor(module: QuickJSEmscriptenModule, ffi: QuickJSFFI, memory: Memory) {
    this.#module = module
    this.#ffi = ffi
    this.#memory = memory
    this.#heap = memory.bytes
    this.#runtime = ffi.QTS_NewRuntime()
    this.collector = new Collector(memory, module, this.#runtime, () => {
      this.free(ffi.QTS_NewObject(this.#context))
    })
    this.#context = ffi.QTS_NewContext(this.#runtime, 0 as IntrinsicsFlags)
    this.#scratch = this.#allocate(ARGUMENTS_MAX * WORD_BYTES)
    const callbacks: Partial<QuickJSEmscriptenModule['callbacks']> = {
      shouldInterrupt: () => (this.onPoll() ? 1 : 0),
      freeHostRef() {},
      callFunction: (_asyncify, _context, _this, length, list, id) => {
        const values: Value[] = []
        for (let at = 0; at < length; at++) values.push(ffi.QTS_ArgvGetJSValueConstPointer(list, at) as never)
        return this.#functions[id - 1]?.(values) ?? (0 as Value)
      },
    }
    Object.assign(module, { callbacks })
    ffi.QTS_RuntimeSetMaxStackSize(this.#runtime, STACK_BYTES)
    ffi.QTS_RuntimeEnableInterruptHandler(this.#runtime)
    this.#length = this.newText('length')
    this.#quote = this.evaluate('JSON.stringify', '<sandbox>')
    this.#unquote = this.evaluate('JSON.parse', '<sandbox>')
  }

  get exhausted(): boolean {
    return this.#memory.exhausted
  }

  /** A module gives its exports, or a promise of them. */
  evaluate(code: string, file: string, mode: keyof typeof EVAL_MODES = 'strict'): Value {
    const bytes = Buffer.byteLength(code)
    const source = this.#copyIn(code, bytes)
    const flags = EVAL_MODES[mode] as EvalFlags
    const result = this.#ffi.QTS_Eval(this.#context, source, bytes, file, 0 as EvalDetectModule, flags)
    this.#module._free(source as never)
    return this.#checked(result)
  }

  call(callee: Value, ...values: Value[]): Value {
    for (let at = 0; at < values.length; at++) {
      this.#heap.writeUInt32LE(values[at] as Value, this.#scratch + at * WORD_BYTES)
    }
    const list = this.#scratch as JSValueConstPointerPointer
    const nothing = this.#ffi.QTS_GetUndefined()
    return this.#checked(this.#ffi.QTS_Call(this.#context, callee, nothing, values.length, list))
  }

  /** Runs promise jobs until none is left. */
  drain(): void {
    while (this.#ffi.QTS_IsJobPending(this.#runtime)) {
      this.free(this.#ffi.QTS_ExecutePendingJob(this.#runtime, -1, this.#scratch as JSContextPointerPointer))
    }
  }

  /** Takes a value or a promise, and gives what `await` would. Undefined is for a promise that is pending. */
  settled(value: Value): Value | undefined {
    const state = this.#ffi.QTS_PromiseState(this.#context, value)
    if (state < 0) return value
    if (state === JSPromiseStateEnum.Pending) return undefined
    const result = this.#ffi.QTS_PromiseResult(this.#context, value)
    this.free(value)
    if (state === JSPromiseStateEnum.Rejected) throw new Thrown(result)
    return result
  }

  /** The arguments are only lent to `body`. What it throws unwinds the machine, unseen by the code in it. */
  newFunction(body: (values: Value[]) => Value | undefined): Value {
    return this.#ffi.QTS_NewFunction(this.#context, '', 0, false, this.#functions.push(body) as HostRefId)
  }

  newText(text: string): Value {
    const bytes = Buffer.byteLength(text)
    // A C string ends at a NUL, and UTF-8 has no lone surrogates.
    if (text.includes('\0') || (bytes > text.length && !text.isWellFormed())) {
      const quoted = this.newText(JSON.stringify(text))
      const value = this.call(this.#unquote, quoted)
      this.free(quoted)
      return value
    }
    const copy = this.#copyIn(text, bytes)
    const value = this.#ffi.QTS_NewString(this.#context, copy)
    this.#module._free(copy as never)
    return this.#checked(value)
  }

  isText(value: Value): boolean {
    const type = this.#ffi.QTS_Typeof(this.#context, value)
    const isText = this.#heap.toString('latin1', type, type + 'string'.length) === 'string'
    this.#module._free(type)
    return isText
  }

  /** In UTF-16 units, without a copy. */
  lengthOf(text: Value): number {
    const value = this.#checked(this.#ffi.QTS_GetProp(this.#context, text, this.#length))
    const length = this.#ffi.QTS_GetFloat64(this.#context, value)
    this.free(value)
    return length
  }

  /** The value has to be a string. */
  textOf(value: Value, length = this.lengthOf(value)): string {
    const text = this.#read(value)
    if (text.length === length && !text.includes('\ufffd')) return text
    const quoted = this.call(this.#quote, value)
    const whole = JSON.parse(this.#read(quoted))
    this.free(quoted)
    return whole
  }

  get(object: Value, name: string): Value {
    const key = this.newText(name)
    const value = this.#ffi.QTS_GetProp(this.#context, object, key)
    this.free(key)
    return this.#checked(value)
  }

  free(value: Value): void {
    this.#ffi.QTS_FreeValuePointer(this.#context, value)
  }

  #read(value: Value): string {
    const start = this.#ffi.QTS_GetString(this.#context, value)
    if (start === 0) throw new Error('A string could not be read')
    const text = this.#heap.toString('utf8', start, this.#heap.indexOf(0, start))
    this.#ffi.QTS_FreeCString(this.#context, start)
    return text
  }

  #checked(result: Value): Value {
    if (result === 0) throw new Error('A value could not be made')
    const error = this.#ffi.QTS_ResolveException(this.#context, result)
    if (error === 0) return result
    this.free(result)
    throw new Thrown(error)
  }

  #copyIn(text: string, bytes: number): BorrowedHeapCharPointer {
    const start = this.#allocate(bytes + 1)
    this.#heap.write(text, start, bytes)
    this.#heap[start + bytes] = 0
    return start as BorrowedHeapCharPointer
  }

  #allocate(bytes: number): number {
    const start = this.#module._malloc(bytes)
    if (start !== 0) return start
    this.#memory.exhausted = true
    throw new Error('The memory is full')
  }
}
