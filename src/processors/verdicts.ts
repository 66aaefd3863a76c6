// What becomes of one message, once the steps or the script have had it.

import type { Message } from '../model/message.ts'
import type { Outcome } from '../sandbox/contract.ts'
import { Refusal } from '../streams/refusal.ts'
import { faultOf, stumblesOnTombstone } from './calls.ts'
import { type Outlet, passedHeaders } from './outlet.ts'
import type { Processor } from './processor.ts'
import { messagesIn } from './results.ts'
import type { Fault } from './steps/contract.ts'

export type Verdict = readonly Message[] | Fault

export interface Judging {
  readonly processor: Processor
  /** By stream. None where the streams have no rules. */
  readonly outlets: ReadonlyMap<string, Outlet>
}

export function isFault(verdict: Verdict): verdict is Fault {
  return 'reason' in verdict
}

/** The message goes to every stream as it is. */
export function passed({ key, payload, headers }: Message, { processor, outlets }: Judging): Verdict {
  const copyFor = (stream: string): Message => ({ stream, key, payload, headers: passedHeaders(headers) })
  return admitted(
    processor.outputs.map(({ name }) => copyFor(name)),
    outlets,
  )
}

export function verdictOf(outcome: Outcome, message: Message, judging: Judging): Verdict {
  const { processor, outlets } = judging
  if (typeof outcome !== 'string') {
    const passes = !processor.settings.mia && stumblesOnTombstone(outcome, message)
    return passes ? passed(message, judging) : faultOf(outcome, message, processor)
  }
  try {
    return admitted(messagesIn(outcome, message, processor), outlets)
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    return { group: error.group, reason: `${processor.script?.current?.name} ${error.message}` }
  }
}

function admitted(messages: readonly Message[], outlets: Judging['outlets']): Verdict {
  const all: Message[] = []
  for (const message of messages) {
    try {
      all.push(...(outlets.get(message.stream)?.admit(message) ?? [message]))
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      return { group: error.group, reason: `The result does not fit "${message.stream}": ${error.message}` }
    }
  }
  return all
}
