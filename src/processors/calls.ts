// A message on its way to the script, and a failure on its way back.

import { isJson } from '../model/json.ts'
import { fieldText } from '../model/json-text.ts'
import type { Message } from '../model/message.ts'
import type { Failure } from '../sandbox/contract.ts'
import type { Processor } from './processor.ts'
import type { Fault } from './steps/contract.ts'

/** The script's first argument, as JSON. */
export function inputOf(message: Message, { settings: { mia } }: Processor): string | Fault {
  const { key, payload, headers } = message
  const rest = `,"headers":${headers ? JSON.stringify(headers) : '{}'}}`
  if (!mia) return `{"key":${key},"payload":${payload}${rest}`
  const keyText = key === 'null' ? key : JSON.stringify(key)
  if (!payload) return `{"key":${keyText},"payload":null${rest}`
  if (mia.payload === 'string') return `{"key":${keyText},"payload":${JSON.stringify(payload)}${rest}`
  if (!isJson(payload)) return { group: 'Discard only', reason: 'The payload is not JSON.' }
  const content = mia.payload === 'json' ? payload : /^\s*\{/.test(payload) && fieldText(payload, 'payload')
  if (content) return `{"key":${keyText},"payload":${content}${rest}`
  return { group: 'Discard only', reason: 'The payload has no field "payload", which jsonWithSchema needs.' }
}

/** A script that reads a field of a tombstone's payload was not written for tombstones. */
export function stumblesOnTombstone({ kind, cause }: Failure, { payload }: Message): boolean {
  return payload === null && kind === 'thrown' && /^TypeError: .*\b(null|undefined|to object)\b/.test(cause)
}

export function faultOf(failure: Failure, message: Message, processor: Processor): Fault {
  const { place = processor.script?.current?.name, cause } = failure
  return { group: 'Unknown error', reason: `${place}: ${cause}${adviceFor(failure, message, processor)}` }
}

function adviceFor({ kind, cause }: Failure, { payload }: Message, { name, settings }: Processor): string {
  const raise = (own: string, mia: string | undefined): string =>
    ` Mend the script, or raise ${settings.mia && mia ? `processor.${mia}` : `processors.${name}.${own}`}.`
  if (kind === 'timeout') return raise('timeout', 'interruptMs')
  if (kind === 'memory') return raise('memory', 'maxHeapSize')
  if (kind === 'output') return settings.mia ? '' : raise('outputSize', undefined)
  const meetsDelete = /^TypeError: .*\bnull\b/.test(cause) && payload && fieldText(payload, 'op') === '"d"'
  return meetsDelete ? ' The message is a delete, whose "after" is null.' : ''
}
