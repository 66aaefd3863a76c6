import type { Fetched } from '../wire/fetch.ts'
import { isAbortMarker } from './decode.ts'
import { AT, CONTROL, MAGIC, TRANSACTIONAL } from './layout.ts'

export interface StoredBatch {
  readonly bytes: Buffer
  readonly baseOffset: number
  readonly timeMs: number
}

export interface Committed {
  /** Not yet decoded. */
  readonly batches: StoredBatch[]
  /** After the last whole batch, of whatever kind. 0 if there is none. */
  readonly nextOffset: number
}

/** Leaves out of a fetch's answer the markers of transactions, and what aborted ones wrote. */
export function committedBatches({ records, aborted }: Pick<Fetched, 'records' | 'aborted'>): Committed {
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset)
  const aborting = new Set<bigint>()
  const batches: StoredBatch[] = []
  let nextOffset = 0
  for (const bytes of wholeBatches(records)) {
    const baseOffset = Number(bytes.readBigInt64BE(AT.baseOffset))
    if (bytes[AT.magic] !== MAGIC) {
      // Handed on, so that decoding refuses it when its turn comes.
      batches.push({ bytes, baseOffset, timeMs: 0 })
      return { batches, nextOffset: baseOffset + 1 }
    }
    // The header keeps the last offset also when compaction has taken that record.
    nextOffset = baseOffset + bytes.readInt32BE(AT.lastOffsetDelta) + 1
    for (let next = ahead.at(-1); next && next.firstOffset < nextOffset; next = ahead.at(-1)) {
      aborting.add(next.producerId)
      ahead.pop()
    }
    const attributes = bytes.readInt16BE(AT.attributes)
    const producerId = bytes.readBigInt64BE(AT.producerId)
    const isAborted = (attributes & TRANSACTIONAL) !== 0 && aborting.has(producerId)
    if (attributes & CONTROL) {
      if (isAborted && isAbortMarker(bytes)) aborting.delete(producerId)
    } else if (!isAborted && bytes.readInt32BE(AT.count) > 0) {
      batches.push({ bytes, baseOffset, timeMs: Number(bytes.readBigInt64BE(AT.latestTime)) })
    }
  }
  return { batches, nextOffset }
}

function* wholeBatches(records: Buffer): Generator<Buffer> {
  for (let at = 0; at + AT.magic < records.length; ) {
    const end = at + AT.leaderEpoch + records.readUInt32BE(at + AT.length)
    if (end > records.length) return
    yield records.subarray(at, end)
    at = end
  }
}
