import fc from 'fast-check'
import { batchesOf, type Splitter, type Unreadable } from '../unreadable.ts'

/** The lengths of pieces, to be used in a cycle. */
export const pieceLengths = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 6 })

export function* inPieces(bytes: Uint8Array, lengths: readonly number[]): Generator<Uint8Array> {
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const length = lengths[turn % lengths.length] as number
    yield bytes.subarray(at, at + length)
    at += length
  }
}

export async function* streamOf(chunks: Iterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield* chunks
}

export function splitAll<Item>(
  splitter: Splitter<Item>,
  text: string,
  lengths = [text.length],
): (Item | Unreadable)[] {
  const items: (Item | Unreadable)[] = []
  for (let at = 0, turn = 0; at < text.length; turn++) {
    let end = at + (lengths[turn % lengths.length] as number)
    while (text[end - 1] === '\r') end++
    for (const batch of batchesOf(splitter, text.slice(at, end))) items.push(...batch)
    at = end
  }
  return [items, ...batchesOf(splitter, '', true)].flat()
}
