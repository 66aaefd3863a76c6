// MongoDB takes 16 MiB in a document and in a command. These limits share that out.

import type { StoredRow } from './layout.ts'

export const MIB = 2 ** 20

export const COMMAND_BYTES_MAX = 15 * MIB
/** A row without its links. */
export const ROW_BYTES_MAX = 12 * MIB
export const LINKS_BYTES_MAX = 3 * MIB
/** From here on, compressing a body takes less time than the server saves on it. */
export const PACKED_BYTES_MIN = 1024
/** A longer body is kept in parts. */
export const BODY_BYTES_MAX = MIB
export const PART_BYTES = 3 * MIB

/** The keys or terms that one command names. */
const LIST_BYTES_MAX = 4 * MIB
const ITEM_OVERHEAD = 32

/** What one page may hold in memory. Each row counts for a little more than its value. */
export const PAGE_CHARACTERS_MAX = 8 * MIB
export const ROW_OVERHEAD = 128
export const PAGE_ROWS_MAX = PAGE_CHARACTERS_MAX / ROW_OVERHEAD

export function weightOf({ _v }: StoredRow): number {
  return (typeof _v === 'string' ? _v.length : _v) + ROW_OVERHEAD
}

/** At least the length of the text in UTF-8, and quick to tell for a short one. */
export function bytesAtMost(text: string): number {
  return text.length < 64 ? 3 * text.length : Buffer.byteLength(text)
}

/** Cuts a list into those that one command can name. Nearly always that is the whole list. */
export function slices<Item>(items: readonly Item[], textOf: (item: Item) => string): Item[][] {
  return packs(items, (item) => bytesAtMost(textOf(item)) + ITEM_OVERHEAD, LIST_BYTES_MAX)
}

/** Consecutive items up to a size. One that is larger goes alone. */
export function packs<Item>(
  items: readonly Item[],
  sizeOf: (item: Item) => number,
  sizeMax: number,
): Item[][] {
  const all: Item[][] = []
  let left = -1
  for (const item of items) {
    const size = sizeOf(item)
    if (size > left) {
      all.push([])
      left = sizeMax
    }
    all.at(-1)?.push(item)
    left -= size
  }
  return all
}
