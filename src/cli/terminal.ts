import type { Logger } from '../model/logger.ts'
import type { Problem } from '../model/problem.ts'
import type { Advance } from '../runtime/operation.ts'
import { warningLines } from '../runtime/operation-parts.ts'

/** What moves the cursor, starts an escape sequence or reorders text. */
const CONTROLS = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu

const CLEAR_LINE = '\r\x1b[K'
const BAR_WIDTH = 24
const REDRAW_MS = 100
const WRITE_LENGTH = 2 ** 16

/** Spells control characters as JSON does, so that users' text stays text, and JSON stays the same JSON. */
function neutralize(line: string): string {
  return line.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

/** Thrown by a write once nobody reads the output any more, as after `| head`. */
export class OutputClosed extends Error {}

/** The process's standard streams and signals. Results go to stdout, and all else to stderr. */
export class Terminal {
  readonly #interrupt = new AbortController()
  #drawnMs: number | undefined

  /** Plain lines on stderr. */
  readonly logger: Logger = {
    // What a script prints is meant for whoever watches.
    info: (details, text) => details.console && this.remark([text]),
    warn: (_, text) => this.remark([`warning: ${text}`]),
    error: (_, text) => this.remark([`error: ${text}`]),
  }

  constructor() {
    // A failed write reaches its own callback, and nobody is left to hear of a failure of stderr.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})
    const interrupt = (): void => {
      process.off('SIGINT', interrupt).off('SIGTERM', interrupt)
      this.interrupt()
    }
    process.on('SIGINT', interrupt).on('SIGTERM', interrupt)
  }

  /** Aborts at the first SIGINT or SIGTERM. A second one ends the process at once. */
  get signal(): AbortSignal {
    return this.#interrupt.signal
  }

  /** For a thread, which gets no signals. */
  interrupt(): void {
    this.#interrupt.abort()
  }

  /** Prints lines for people. */
  print(lines: readonly string[]): Promise<void> {
    return this.#write(lines.map(neutralize))
  }

  /** Prints lines of JSON. Programs get them byte for byte. */
  printJson(lines: readonly string[]): Promise<void> {
    return process.stdout.isTTY ? this.print(lines) : this.#write(lines)
  }

  remark(lines: readonly string[]): void {
    this.#clearBar()
    if (lines.length > 0) process.stderr.write(`${lines.map(neutralize).join('\n')}\n`)
  }

  warn(problem: Problem): void {
    this.remark(warningLines(problem))
  }

  /** Draws a progress bar, on a terminal only. The next output replaces it. */
  advance({ fraction, text }: Advance): void {
    const nowMs = performance.now()
    if (!process.stderr.isTTY || nowMs - (this.#drawnMs ?? -REDRAW_MS) < REDRAW_MS) return
    this.#drawnMs = nowMs
    const line = fraction === undefined ? text : `${bar(Math.min(fraction, 1))} ${text}`
    process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1))
  }

  #clearBar(): void {
    if (this.#drawnMs !== undefined) process.stderr.write(CLEAR_LINE)
    this.#drawnMs = undefined
  }

  /** Resolves once the system has taken the lines, which is the back-pressure. */
  async #write(lines: readonly string[]): Promise<void> {
    this.#clearBar()
    let text = ''
    for (const [index, line] of lines.entries()) {
      text += `${line}\n`
      if (text.length < WRITE_LENGTH && index < lines.length - 1) continue
      const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) => {
        process.stdout.write(text, resolve)
      })
      if (error) throw error.code === 'EPIPE' || error.code === 'ECONNRESET' ? new OutputClosed() : error
      text = ''
    }
  }
}

function bar(fraction: number): string {
  const filled = '#'.repeat(Math.round(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '-')
  return `[${filled}] ${String(Math.floor(fraction * 100)).padStart(3)}%`
}
