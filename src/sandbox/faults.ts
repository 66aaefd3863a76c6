import { formatBytes } from '../model/bytes.ts'
import { messageOf } from '../model/problem.ts'
import { shorten } from '../model/shorten.ts'
import type { SandboxLimits } from './contract.ts'
import type { Fault } from './protocol.ts'

const TEXT_LENGTH_MAX = 8000

const ABSENT = new Set(
  `require module exports process Buffer __dirname __filename fetch XMLHttpRequest WebSocket setTimeout
  setInterval setImmediate clearTimeout clearInterval clearImmediate window document navigator crypto Intl
  URL URLSearchParams TextEncoder TextDecoder AbortController WebAssembly structuredClone atob btoa`.split(
    /\s+/,
  ),
)

/** What to do about the errors that scripts meet most. The first that fits is added. */
const FIXES: readonly (readonly [RegExp, string])[] = [
  [/^ReferenceError: '(fetch|XMLHttpRequest)'/, 'To call an API, use a cache of the type "http".'],
  [/^ReferenceError: '(module|exports)'/, 'Write "export default", or end the name of the file with .cjs.'],
  [
    /^ReferenceError: '(crypto|URL|Text..coder|Buffer|atob|btoa|structuredClone)'/,
    'Import a package of pure JavaScript for that.',
  ],
  [/^(Error: Dynamic require|ReferenceError: could not load module)/, 'Import by a literal path.'],
  [
    /^TypeError: cannot convert bigint to number/,
    'Integers beyond 2^53 arrive as bigints: convert both sides with BigInt().',
  ],
]

export const UNSETTLED: Fault = {
  kind: 'unsettled',
  cause: 'The script waits for a promise that nothing will ever settle.',
}

export const NO_TEXT: Fault = {
  kind: 'refused',
  cause: 'The result could not be read. The script may have replaced a built-in function.',
}

export const RECURSION: Fault = {
  kind: 'recursion',
  cause: 'The script ran out of stack: its calls or its data are nested too deeply.',
}

export function timeoutFault({ timeoutMs }: SandboxLimits): Fault {
  return { kind: 'timeout', cause: `The script was still computing after ${timeoutMs} ms.` }
}

export function memoryFault({ memoryBytes }: SandboxLimits): Fault {
  const cause = `The script needed more than ${formatBytes(memoryBytes)} of memory, counting what it kept from earlier calls.`
  return { kind: 'memory', cause }
}

export function outputFault({ outputBytes }: SandboxLimits): Fault {
  return { kind: 'output', cause: `The script gave back more than ${formatBytes(outputBytes)}.` }
}

/** What came out of a machine that is not its code's own error. V8 raises one when the thread's stack is full. */
export function crashFault(crash: unknown): Fault {
  if (crash instanceof RangeError && crash.message.includes('call stack')) return RECURSION
  return { kind: 'thrown', cause: `The script broke its engine: ${messageOf(crash)}.` }
}

/** The guest cuts its text too, but with methods that a script can replace. */
export function cutShort(text: string): string {
  return shorten(text, TEXT_LENGTH_MAX)
}

/** Takes the result of `Guest.describe`. */
export function thrownFault(description: string, limits: SandboxLimits): Fault {
  const end = description.lastIndexOf('\0')
  return {
    ...faultFrom(cutShort(description.slice(0, end)), limits),
    stack: cutShort(description.slice(end + 1)),
  }
}

function faultFrom(text: string, limits: SandboxLimits): Fault {
  if (/^(Internal|Syntax)Error: stack overflow$/.test(text)) return RECURSION
  if (/^InternalError: (out of memory|string too long)/.test(text)) return memoryFault(limits)
  // The bundler stands in for a `require` that it cannot follow.
  const name =
    /^(?:ReferenceError: '|Error: Dynamic )(\w+)(?:' is not defined| of .* is not supported)$/.exec(text)?.[1]
  const note =
    name && ABSENT.has(name) ? ` The sandbox has no ${name}: it is neither Node nor a browser.` : ''
  const fix = FIXES.find(([error]) => error.test(text))?.[1]
  return { kind: 'thrown', cause: `${text}${/[.!?]$/.test(text) ? '' : '.'}${note}${fix ? ` ${fix}` : ''}` }
}
