// How the three numbers of a sequence are coded: RFC 8878, section 3.1.1.3.2.

import { type FseTable, fseTable } from './fse.ts'

export const FRAME_MAGIC = 0xfd2fb528
export const BLOCK_BYTES_MAX = 2 ** 17
/** The kinds of block, and of literals. */
export const RAW = 0
export const REPEATED_BYTE = 1
export const COMPRESSED = 2
/** Offsets up to this one name a recent offset. */
export const RECENT_OFFSETS = 3

/** A number is the `base` of its code plus that many `bits` from the stream. */
export interface Code {
  readonly base: number
  readonly bits: number
}

export interface Alphabet {
  readonly codes: readonly Code[]
  readonly predefined: FseTable
  readonly logMax: number
}

const times = (count: number, value: number): number[] => new Array<number>(count).fill(value)
const range = (first: number, last: number): number[] => times(last - first + 1, first).map((n, i) => n + i)

function codesFrom(first: number, widths: readonly number[]): Code[] {
  let next = first
  return widths.map((bits) => {
    const base = next
    next += 2 ** bits
    return { base, bits }
  })
}

export const LITERAL_LENGTHS: Alphabet = {
  codes: codesFrom(0, [...times(16, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, ...range(6, 16)]),
  predefined: fseTable(6, [
    4,
    3,
    ...times(11, 2),
    1,
    1,
    1,
    ...times(9, 2),
    3,
    2,
    ...times(5, 1),
    ...times(4, -1),
  ]),
  logMax: 9,
}

export const MATCH_LENGTHS: Alphabet = {
  codes: codesFrom(3, [...times(32, 0), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, ...range(7, 16)]),
  predefined: fseTable(6, [1, 4, 3, ...times(6, 2), ...times(37, 1), ...times(7, -1)]),
  logMax: 9,
}

export const OFFSETS: Alphabet = {
  codes: codesFrom(1, range(0, 31)),
  predefined: fseTable(5, [...times(6, 1), 2, 2, 2, ...times(15, 1), ...times(5, -1)]),
  logMax: 8,
}
