// The messages of a view's internal-updates topic. Each names a record whose document or lists may be out
// of date. It goes to the partition of the record's key, so that only one shard ever writes them.

import { keyTextFromCode } from '../../model/key.ts'
import { BACKFILL, isBackfill, type Message } from '../../model/message.ts'
import type { Exchange } from '../../runtime/stage.ts'
import { BACKFILLED, type Lane, LIVE } from '../engine/trail.ts'
import { headIdIn, keyCodeIn } from '../stored/document-row.ts'
import type { View } from '../view.ts'

/** To bring a record's lists of children up to date; to emit its document in any case; to emit it if it differs. */
export const PURPOSES = ['link', 'announce', 'assemble'] as const
export type Purpose = (typeof PURPOSES)[number]

export interface Update {
  /** The node's id and the record's key, as `documentKey` joins them. */
  readonly target: string
  readonly purpose: Purpose
  readonly lane: Lane
  /** It is one of very many, which must not hold up those behind them. */
  readonly bulk: boolean
}

/** A key-only message tells readers to follow the lists, so these are written a hop earlier. */
export function linksFirst({ mode, outsideReaders }: View): boolean {
  return mode === 'key-only' && outsideReaders
}

export function exchangeOf(view: View): Exchange {
  return {
    stream: `${view.name}.internal-updates`,
    windowMs: view.compressionWindowMs,
    hops: linksFirst(view) ? 2 : 1,
  }
}

/** Writes and reads the updates of one generation of a view. */
export class Updates {
  readonly stream: string
  readonly #view: string
  readonly #generation: string

  constructor(view: View, generation: number) {
    this.stream = exchangeOf(view).stream
    this.#view = view.name
    this.#generation = `${view.name}/${generation}-${view.fingerprint}`
  }

  write({ target, purpose, lane, bulk }: Update): Message {
    const key = keyTextFromCode(keyCodeIn(target))
    const [view, node] = [JSON.stringify(this.#view), JSON.stringify(headIdIn(target))]
    return {
      stream: this.stream,
      // Compaction may drop all but the newest update of a key, which then does the work of all.
      key: `{"view":${view},"node":${node},"key":${key},"purpose":"${purpose}"}`,
      payload: JSON.stringify({ generation: this.#generation, target, purpose, bulk }),
      headers: lane === BACKFILLED ? BACKFILL : undefined,
      partitionKey: key,
    }
  }

  /** Undefined for what another program, view or generation left in the topic. A rebuild's sweep covers the last. */
  read(message: Message): Update | undefined {
    if (!message.payload?.startsWith(`{"generation":"${this.#generation}"`)) return undefined
    const { target, purpose, bulk } = JSON.parse(message.payload)
    return { target, purpose, bulk, lane: isBackfill(message) ? BACKFILLED : LIVE }
  }
}
