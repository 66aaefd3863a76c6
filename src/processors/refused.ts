// Output that a broker would not take. It is queued as it is, since its input has been handled and counted.

import { type Message, messageText } from '../model/message.ts'
import { type QueueEntry, type Rejection, rejectedMessage } from '../runtime/replay-queue.ts'
import { type Log, START } from '../storage/log.ts'
import type { Refusal } from '../storage/storage.ts'
import { tidied } from '../streams/foreign.ts'

/** @param sent The messages of the same commit. None are known after a restart. */
export async function rejectionsOf(
  refusals: readonly Refusal[],
  sent: readonly Message[],
  log: Log,
): Promise<Rejection[]> {
  const idOf = ({ stream, key }: Message): string => `${stream} ${key}`
  const newest = new Map(sent.map((message) => [idOf(message), message.payload]))
  const end = await log.end([...new Set(refusals.map(({ message }) => message.stream))])
  return refusals.map(({ message, reason }) => {
    const { stream, key, payload, headers } = message
    const position = newest.get(idOf(message)) === payload ? log.restrict(end, [stream]) : START
    const shown = tidied(message)
    const output = { key, payload: shown.payload === payload ? undefined : payload }
    return {
      group: 'Data validation',
      reason,
      message: messageText(shown),
      standing: { stream, position, skip: 0 },
      context: JSON.stringify({ stream, headers, output }),
    }
  })
}

/** Undefined if the entry holds input. */
export function outputIn(entry: QueueEntry): Message | undefined {
  const { output, ...message } = rejectedMessage(entry) as Message & { readonly output?: Partial<Message> }
  return output && { ...message, ...output }
}
