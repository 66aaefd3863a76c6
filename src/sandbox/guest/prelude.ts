import type { Harness, Kit } from '../contract.ts'
import type { watchBuiltIns } from './built-ins.ts'
import type { makeFormat } from './format.ts'
import type { installJson } from './json.ts'

/** The only ways out of the sandbox. Each takes and gives strings, and the script is handed none of them. */
export interface Doors {
  /** Waits for the answer, so that no request outlives its call. */
  ask(request: string): string
  refuse(reason: string): undefined
  /** Takes the result of `Guest.describe`. */
  fail(description: string): undefined
  /** Gives a string if the rate allows a line. */
  mayLog(): string | undefined
  log(level: string, line: string): undefined
  markLongNumbers(text: string): string | undefined
  now(): string
}

/** What the engine calls. */
export interface Guest {
  adopt(exports: { default?: unknown }): void
  call(input: string): string | Promise<string>
  /** For an input that surely holds no long number. */
  callPlain(input: string): string | Promise<string>
  /** What was thrown, then a NUL, then its stack. */
  describe(thrown: unknown): string
  stack(): string
  /** Gives an empty string if the script has changed a built-in since it was loaded. */
  intact(): string
}

export interface Parts {
  readonly installJson: typeof installJson
  readonly makeFormat: typeof makeFormat
  readonly watchBuiltIns: typeof watchBuiltIns
  readonly harness: Harness<unknown>
  readonly setUp: string
  readonly mark: string
}

/** Runs inside the sandbox, from its source and before the script, and uses nothing from around it. */
export function prelude(parts: Parts, doors: Doors): Guest {
  const nativeParse = JSON.parse
  const NativeError = Error
  const json = parts.installJson(parts.mark, doors.markLongNumbers)
  const format = parts.makeFormat()
  const noteBuiltIns = parts.watchBuiltIns()
  let main: (...values: unknown[]) => unknown
  let isIntact: () => boolean
  let plainInput: string | undefined

  function describe(thrown: unknown): string {
    try {
      if (!(thrown instanceof NativeError)) return `The script threw ${format.show(thrown)}\0`
      const text = thrown.message === '' ? `${thrown.name}` : `${thrown.name}: ${thrown.message}`
      return `${format.cut(text)}\0${format.cut(`${thrown.stack}`)}`
    } catch {
      return 'The script threw a value that cannot be read\0'
    }
  }

  function writer(level: string): (...values: unknown[]) => void {
    return (...values) => {
      if (doors.mayLog() !== undefined) doors.log(level, `${format.line(values)}`)
    }
  }

  async function runLater(job: () => void): Promise<void> {
    await undefined
    try {
      job()
    } catch (thrown) {
      doors.fail(describe(thrown))
    }
  }

  const [info, warn, error] = [writer('info'), writer('warn'), writer('error')]
  Object.assign(globalThis, {
    console: { log: info, info, debug: info, trace: info, dir: info, table: info, warn, error },
    performance: { now: () => +doors.now() },
    queueMicrotask(job: unknown): void {
      if (typeof job !== 'function') throw new TypeError('queueMicrotask takes a function')
      void runLater(job as () => void)
    },
  })
  // Its callbacks would run in some later call.
  Reflect.deleteProperty(globalThis, 'FinalizationRegistry')

  const kit: Kit = {
    parse: (text) => (text === plainInput ? nativeParse(text) : json.parse(`${text}`)),
    stringify: json.stringify,
    ask: (request) => doors.ask(`${request}`),
    refuse(reason) {
      doors.refuse(`${format.cut(reason)}`)
      throw new NativeError(reason)
    },
  }
  const harnessed = parts.harness(kit, json.parse(parts.setUp))

  return {
    adopt(exports) {
      if (exports.default === undefined) kit.refuse('The script has no default export.')
      if (typeof exports.default !== 'function') kit.refuse("The script's default export is not a function.")
      main = exports.default as typeof main
      isIntact = noteBuiltIns()
    },
    call: (input) => harnessed(main, input),
    callPlain(input) {
      plainInput = input
      return harnessed(main, input)
    },
    describe,
    stack: () => `${new NativeError().stack}`,
    intact: () => (isIntact() ? 'yes' : ''),
  }
}
