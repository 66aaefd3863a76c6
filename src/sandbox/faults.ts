import { formatBytes } from '../model/bytes.ts'
import type { SandboxLimits } from './contract.ts'
import type { Fault } from './protocol.ts'

const ABSENT = new Set(
  `require module exports process Buffer __dirname __filename fetch XMLHttpRequest WebSocket setTimeout
  setInterval setImmediate clearTimeout clearInterval clearImmediate window document navigator crypto Intl
  URL URLSearchParams TextEncoder TextDecoder AbortController WebAssembly structuredClone atob btoa`.split(
    /\s+/,
  ),
)

export const UNSETTLED: Fault = {
  kind: 'unsettled',
  cause: 'The script waits for a promise that nothing will ever settle.',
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

/** `text` is an error's name and message, or a sentence on what else was thrown. */
export function thrownFault(text: string, limits: SandboxLimits): Fault {
  if (/^(Internal|Syntax)Error: stack overflow$/.test(text)) return RECURSION
  if (/^InternalError: (out of memory|string too long)/.test(text)) return memoryFault(limits)
  const name = /^ReferenceError: '?(\w+)'? is not defined$/.exec(text)?.[1]
  const note =
    name && ABSENT.has(name) ? ` The sandbox has no ${name}: it is neither Node nor a browser.` : ''
  return { kind: 'thrown', cause: `${text}${/[.!?]$/.test(text) ? '' : '.'}${note}` }
}
