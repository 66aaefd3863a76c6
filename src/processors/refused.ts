// Output that a broker would not take. It is queued as it is, since its input has been handled and counted.

import { type Message, messageText } from '../model/message.ts'
import { type QueueEntry, type Rejection, rejectedMessage } from '../runtime/replay-queue.ts'
import { type Log, START } from '../storage/log.ts'
import type { Refusal } from '../storage/storage.ts'
import { tidied } from '../streams/foreign.ts'

/** @param sent The messages of the same commit. None are known after a restart. */
export async function rejectionOf(
  { message, reason }: Refusal,
  sent: readonly Message[],
  log: Log,
): Promise<Rejection> {
  const { stream, key, payload, headers } = message
  const isNewest = sent.findLast((other) => other.stream === stream && other.key === key)?.payload === payload
  const shown = tidied(message)
  const output = { key, payload: shown.payload === payload ? undefined : payload }
  return {
    group: 'Data validation',
    reason,
    message: messageText(shown),
    standing: { stream, position: isNewest ? await log.end([stream]) : START, skip: 0 },
    context: JSON.stringify({ stream, headers, output }),
  }
}

/** Undefined if the entry holds input. */
export function outputIn(entry: QueueEntry): Message | undefined {
  const { output, ...message } = rejectedMessage(entry) as Message & { readonly output?: Partial<Message> }
  return output && { ...message, ...output }
}
