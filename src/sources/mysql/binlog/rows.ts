import type { RowChange, Subject } from '../../capture/database.ts'
import { Bytes } from './bytes.ts'
import type { Extent, Write } from './cells.ts'
import { inflate } from './compression.ts'
import type { LogEvent } from './events.ts'

export interface Cell extends Extent {
  /** Undefined if records do not show the column. */
  readonly write: Write | undefined
}

/** How to read the rows that follow one description of a table. */
export interface Layout {
  readonly table: Subject
  readonly cells: readonly Cell[]
  writeKey(values: readonly string[]): string
  writeRecord(values: readonly string[]): string
}

interface Form {
  readonly op: RowChange['op']
  readonly hasExtraData: boolean
  readonly isCompressed: boolean
}

/** An update that holds only the differences within JSON values. */
const PARTIAL_UPDATE = 39

/** Each form has three types in a row: for inserts, updates and deletes. */
const FORMS = new Map<number, Form>(
  [
    { first: 23, hasExtraData: false, isCompressed: false },
    { first: 30, hasExtraData: true, isCompressed: false },
    { first: 166, hasExtraData: false, isCompressed: true },
    { first: 169, hasExtraData: true, isCompressed: true },
  ].flatMap(({ first, ...form }) =>
    (['c', 'u', 'd'] as const).map((op, at) => [first + at, { ...form, op }]),
  ),
)

export function holdsRows({ type }: LogEvent): boolean {
  return FORMS.has(type) || type === PARTIAL_UPDATE
}

export function tableIdOf({ body }: LogEvent): number {
  return body.readUIntLE(0, 6)
}

/** Undefined if the event lacks values that records show, as it may where a session has settings of its own. */
export function changesOf({ type, body }: LogEvent, layout: Layout): RowChange[] | undefined {
  const form = FORMS.get(type)
  if (!form) return undefined
  const { op } = form
  const head = new Bytes(body, 8)
  if (form.hasExtraData) head.skip(head.uint(2) - 2)
  const width = Math.ceil(head.packed() / 8)
  const first = imageOf(layout, head.take(width))
  const second = op === 'u' ? imageOf(layout, head.take(width)) : first
  if (!first || !second) return undefined

  const { table, writeKey, writeRecord } = layout
  const bytes = form.isCompressed ? new Bytes(inflate(head.rest())) : head
  const changes: RowChange[] = []
  while (bytes.hasMore) {
    const old = op === 'c' ? undefined : readRow(bytes, first)
    const row = op === 'd' ? undefined : readRow(bytes, second)
    const key = writeKey(row ?? old ?? [])
    const oldKey = old && row ? writeKey(old) : key
    const before = old ? writeRecord(old) : null
    const after = row ? writeRecord(row) : null
    changes.push({ kind: 'change', table, op, key, before, after, ...(oldKey !== key && { oldKey }) })
  }
  return changes
}

/** The cells that each row of an event has, with their places in the table. */
type Image = readonly { readonly cell: Cell; readonly at: number }[]

function isSet(buffer: Buffer, start: number, bit: number): boolean {
  return ((buffer[start + (bit >> 3)] as number) & (1 << (bit & 7))) !== 0
}

function imageOf({ cells }: Layout, present: Buffer): Image | undefined {
  if (cells.some((cell, at) => cell.write && !isSet(present, 0, at))) return undefined
  return cells.map((cell, at) => ({ cell, at })).filter(({ at }) => isSet(present, 0, at))
}

function readRow(bytes: Bytes, image: Image): string[] {
  const { buffer } = bytes
  const nulls = bytes.skip(Math.ceil(image.length / 8))
  const values: string[] = []
  let bit = 0
  for (const { cell, at } of image) {
    if (isSet(buffer, nulls, bit++)) values[at] = 'null'
    else {
      const start = bytes.skip(cell.lengthSize ? bytes.uint(cell.lengthSize) : cell.size)
      values[at] = cell.write?.(buffer, start, bytes.at) ?? 'null'
    }
  }
  return values
}
