import { randomUUID } from 'node:crypto'
import { isLarger } from '../formats/unreadable.ts'
import { formatBytes } from '../model/bytes.ts'
import {
  crashFault,
  cutShort,
  memoryFault,
  NO_TEXT,
  outputFault,
  RECURSION,
  thrownFault,
  timeoutFault,
  UNSETTLED,
} from './faults.ts'
import { watchBuiltIns } from './guest/built-ins.ts'
import { makeFormat } from './guest/format.ts'
import { installJson } from './guest/json.ts'
import { type Doors, type Guest, prelude } from './guest/prelude.ts'
import { markLongNumbers, mayHoldLongNumbers } from './long-numbers.ts'
import { type Machine, Thrown, type Value } from './machine.ts'
import { type Fault, type Level, type Recipe, SCRIPT_FILE } from './protocol.ts'

const ASKS_MAX = 10_000
const ASKED_BYTES_MAX = 64 * 2 ** 20
/** For how long failures at one place count as one. */
const RETEST_MS = 20

/** What an engine needs of its thread. */
export interface Surroundings {
  ask(request: string): string
  mayLog(): boolean
  log(level: Level, line: string): void
  isOverdue(): boolean
}

const ENTRIES = ['adopt', 'call', 'callPlain', 'describe', 'stack', 'intact'] as const
type Entries = Record<keyof Guest, Value>

/** Unwinds the machine. */
const HALT = Symbol('halt')

/** A script in a machine: makes its calls, and says what became of each. */
export class Engine {
  /** False once a call may have done damage. */
  sound = true
  readonly #machine: Machine
  readonly #recipe: Recipe
  readonly #around: Surroundings
  readonly #mark = randomUUID()
  readonly #guest: Entries
  #input: Value
  /** The first reason found to fail the call in progress, which holds whatever the script does next. */
  #verdict: Fault | undefined
  #interrupted = false
  #tested: { stack: string | undefined; atMs: number } | undefined
  #asks = 0
  #askedBytes = 0

  constructor(machine: Machine, recipe: Recipe, around: Surroundings) {
    this.#machine = machine
    this.#recipe = recipe
    this.#around = around
    const doors = Object.entries(this.#doors())
    const names = doors.map(([name]) => name).join()
    const parts = `{ installJson: ${installJson}, makeFormat: ${makeFormat}, watchBuiltIns: ${watchBuiltIns},
      harness: ${recipe.harness}, setUp: ${JSON.stringify(recipe.setUp)}, mark: '${this.#mark}' }`
    const start = machine.evaluate(`(${names}) => (${prelude})(${parts}, { ${names} })`, '<sandbox>')
    const guest = machine.call(start, ...doors.map(([, door]) => this.#newDoor(door)))
    this.#guest = Object.fromEntries(ENTRIES.map((name) => [name, machine.get(guest, name)])) as Entries
    this.#input = machine.newText('')
    machine.onPoll = () => this.#poll()
  }

  /** Runs the script's top level. */
  load(): Fault | undefined {
    const machine = this.#machine
    this.sound = false
    try {
      const { code, isPlain } = this.#recipe
      const exports = this.#finish(machine.evaluate(code, SCRIPT_FILE, isPlain ? 'sloppy' : 'module'))
      machine.call(this.#guest.adopt, exports)
      this.sound = true
      return undefined
    } catch (error) {
      return this.#faultOf(error)
    }
  }

  call(input: string): string | Fault {
    const machine = this.#machine
    const { limits } = this.#recipe
    this.#verdict = undefined
    this.#asks = 0
    this.#askedBytes = 0
    try {
      machine.collector.collectIfDue()
      machine.free(this.#input)
      this.#input = machine.newText(input)
      const entry = mayHoldLongNumbers(input) ? this.#guest.call : this.#guest.callPlain
      const result = this.#finish(machine.call(entry, this.#input))
      if (!machine.isText(result)) this.#halt(NO_TEXT)
      const length = machine.lengthOf(result)
      const output = length > limits.outputBytes ? undefined : machine.textOf(result, length)
      machine.free(result)
      if (output !== undefined && !isLarger(output, limits.outputBytes)) return output
      return outputFault(limits)
    } catch (error) {
      return this.#faultOf(error)
    }
  }

  /** Leaves no job for a later call, and gives what the promise came to. */
  #finish(called: Value): Value {
    this.#machine.drain()
    const result = this.#machine.settled(called)
    if (result !== undefined && !this.#verdict && !this.#machine.exhausted) return result
    // A later call could wake this one.
    if (result === undefined) this.#verdict ??= UNSETTLED
    throw HALT
  }

  #faultOf(error: unknown): Fault {
    let fault: Fault | undefined
    try {
      if (!(error instanceof Thrown)) throw error
      const description = this.#take(this.#machine.call(this.#guest.describe, error.value))
      fault = thrownFault(description, this.#recipe.limits)
      this.#machine.free(error.value)
      if (this.sound && !this.#machine.exhausted) {
        this.#machine.drain()
        this.sound &&= fault.kind === 'thrown' && this.#isIntact(fault)
      }
    } catch (crash) {
      this.sound = false
      fault ??= crashFault(crash)
    }
    if (this.#machine.exhausted) this.sound = false
    const verdict = this.#machine.exhausted ? memoryFault(this.#recipe.limits) : this.#verdict
    if (!verdict) return fault
    // The error of an interrupt knows the very line, and a stack taken from outside only the last call.
    const thrownHere = fault.cause.startsWith('InternalError: interrupted') || fault.kind === verdict.kind
    return { ...verdict, stack: (thrownHere && fault.stack) || this.#verdict?.stack }
  }

  /** A script that has spoilt a built-in would fail every later call. The test takes as long as 30 small calls. */
  #isIntact({ stack }: Fault): boolean {
    const nowMs = performance.now()
    if (this.#tested && stack === this.#tested.stack && nowMs - this.#tested.atMs < RETEST_MS) return true
    this.#tested = { stack, atMs: nowMs }
    return this.#take(this.#machine.call(this.#guest.intact)) !== ''
  }

  /** An async function turns an interrupt into a rejection, which can be caught. So there is no second warning. */
  #poll(): boolean {
    if (this.#interrupted) throw HALT
    this.#machine.collector.collectIfDue()
    if (!this.#machine.exhausted && !this.#around.isOverdue()) return false
    this.#interrupted = true
    this.#condemn(timeoutFault(this.#recipe.limits))
    return true
  }

  #condemn(fault: Fault): void {
    this.sound = false
    if (this.#verdict) return
    this.#verdict = fault
    if (this.#machine.exhausted) return
    this.#verdict = { ...fault, stack: cutShort(this.#take(this.#machine.call(this.#guest.stack))) }
  }

  #halt(fault: Fault): never {
    this.#condemn(fault)
    throw HALT
  }

  #ask(request: string): string {
    if (this.#machine.exhausted || this.#around.isOverdue()) this.#halt(timeoutFault(this.#recipe.limits))
    this.#askedBytes += Buffer.byteLength(request)
    if (++this.#asks > ASKS_MAX || this.#askedBytes > ASKED_BYTES_MAX) {
      const limit =
        this.#asks > ASKS_MAX ? ASKS_MAX.toLocaleString('en') : `${formatBytes(ASKED_BYTES_MAX)} of`
      this.#halt({ kind: 'refused', cause: `The script made more than ${limit} requests in one call.` })
    }
    return this.#around.ask(request)
  }

  #doors(): Doors {
    return {
      ask: (request) => this.#ask(request),
      refuse: (cause) => {
        this.#verdict ??= { kind: 'refused', cause: cutShort(cause) }
      },
      fail: (description) => {
        this.#verdict ??= thrownFault(description, this.#recipe.limits)
      },
      mayLog: () => (this.#around.mayLog() ? '' : undefined),
      log: (level, line) => void this.#around.log(level as Level, cutShort(line)),
      markLongNumbers: (text) => markLongNumbers(text, this.#mark),
      now: () => String(performance.now()),
    }
  }

  #newDoor(door: (...texts: string[]) => string | undefined): Value {
    return this.#machine.newFunction((values) => {
      try {
        const result = door(...values.map((value) => this.#machine.textOf(value)))
        return result === undefined ? undefined : this.#machine.newText(result)
      } catch (error) {
        // Passing text fails only for want of memory or stack, and unwinding from here leaves the machine unsound.
        if (error instanceof Thrown) this.#verdict ??= RECURSION
        throw error instanceof Thrown ? HALT : error
      }
    })
  }

  #take(value: Value): string {
    const text = this.#machine.textOf(value)
    this.#machine.free(value)
    return text
  }
}
