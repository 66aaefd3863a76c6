// On the embedded log a transaction's messages lie next to each other. One that takes several commits keeps
// each stream's last message, which marks its end there, for the last of them.

import { isBackfill, type Message } from '../../model/message.ts'
import type { Problem } from '../../model/problem.ts'
import type { Batch } from '../../storage/log.ts'
import type { View } from '../view.ts'

/** The transactions of which a view may have taken only a part. */
export interface Partway {
  /** That of the last message, which the next may go on with. */
  readonly last: string | undefined
  /** The streams in which one has begun and not ended. */
  readonly open: readonly string[]
}

/** Tells where a batch can be cut without cutting a transaction. */
export class Seams {
  readonly #batch: Batch
  /** For each count of messages from 0, the streams that are open after it. */
  readonly #open: (readonly string[])[]
  readonly #first: string | undefined

  constructor(start: Partway | undefined, batch: Batch) {
    let open = start?.open ?? []
    this.#batch = batch
    this.#first = start?.last
    this.#open = [open]
    for (const message of batch.messages) {
      open = openAfter(open, message)
      this.#open.push(open)
    }
  }

  /** Undefined if the view has whole transactions after so many messages. */
  after(count: number): Partway | undefined {
    const { messages, backlog } = this.#batch
    const open = this.#open[count] as readonly string[]
    const last = count === 0 ? this.#first : transactionOf(messages[count - 1])
    const goesOn = count < messages.length ? transactionOf(messages[count]) === last : backlog > 0
    return open.length > 0 || (last !== undefined && goesOn) ? { last, open } : undefined
  }

  /** The last seam up to `count`, or else the first behind it, or else the batch's end. Never 0. */
  near(count: number): number {
    for (let at = count; at > 0; at--) if (!this.after(at)) return at
    const end = this.#batch.messages.length
    for (let at = count + 1; at < end; at++) if (!this.after(at)) return at
    return end
  }
}

/** Only a source writes a transaction in several commits, and Kafka has no order across streams. */
export function awaitableStreams({ nodes, output, topicOf }: View): string[] {
  if (topicOf(output) !== undefined) return []
  return [...new Set(nodes.flatMap(({ stream }) => (stream.isCaptured ? stream.name : [])))]
}

/** Why a view must wait, if the rest of a transaction is yet to come in any of the `open` streams. */
export function openTransaction(view: View, open: readonly string[]): Problem | undefined {
  const streams = awaitableStreams(view).filter((name) => open.includes(name))
  if (streams.length === 0) return undefined
  return {
    code: 'open-transaction',
    cause: `"${view.name}" has a part of a transaction in ${streams.map((name) => `"${name}"`).join(', ')}, and its documents wait for the rest.`,
    fix: 'If this lasts, see with `millrace status` whether the source is at work.',
  }
}

function transactionOf(message: Message | undefined): string | undefined {
  return message?.headers?.transaction
}

/** A snapshot begins between transactions, so it ends one that its source has forgotten. */
function openAfter(open: readonly string[], message: Message): readonly string[] {
  const { stream, headers } = message
  if (!headers || (headers.transaction === undefined && !isBackfill(message))) return open
  const isOpen = headers.transaction !== undefined && headers.transactionEnd === undefined
  if (open.includes(stream) === isOpen) return open
  return isOpen ? [...open, stream] : open.filter((name) => name !== stream)
}
