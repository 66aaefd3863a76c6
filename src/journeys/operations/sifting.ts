import type { Page } from '../../runtime/operation.ts'
import { badCursor } from '../../runtime/operation-parts.ts'
import { scanBackwards } from '../../storage/backwards.ts'
import { scanPages } from '../../storage/paging.ts'
import type { Row, Table } from '../../storage/store.ts'

const SCAN_ROWS = 512
/** A page ends after this much reading, however little it has found. */
const ROWS_MAX = 8192
const CHARACTERS_MAX = 8 * 2 ** 20

export interface Sifting {
  readonly table: Table
  /** Of the keys. It is empty, or ends in a slash. */
  readonly prefix: string
  /** Only later keys are read. */
  readonly start?: string | undefined
  /** The last key first. It needs a prefix. */
  readonly isReversed?: boolean | undefined
  readonly cursor: string | undefined
  /** What to call the list in an error. */
  readonly title: string
  /** The row's JSON, or undefined to leave it out. */
  item(row: Row): string | undefined
}

/** One page of the rows of a table that a filter lets through. */
export async function siftPage(
  { table, prefix, start = prefix, isReversed, cursor, title, item }: Sifting,
  limit: number,
): Promise<Page> {
  const seen = cursor === undefined ? undefined : Buffer.from(cursor, 'base64url').toString()
  if (seen !== undefined && !(seen.startsWith(prefix) && cursorOf(seen) === cursor && isKey(seen)))
    throw badCursor(title)
  const end = `${prefix.slice(0, -1)}0`
  const pages = isReversed
    ? scanBackwards(table, start, seen ?? end)
    : scanPages(table, SCAN_ROWS, seen ?? start, prefix ? end : undefined)
  const items: string[] = []
  let [last, rowCount, characters] = [start, 0, 0]
  for await (const rows of pages) {
    for (const row of rows) {
      if (items.length === limit || rowCount === Math.max(limit, ROWS_MAX) || characters > CHARACTERS_MAX)
        return { items, cursor: cursorOf(last), more: true }
      const json = item(row)
      if (json !== undefined) items.push(json)
      last = row.key
      rowCount++
      characters += row.value.length
    }
  }
  return { items, cursor: null, more: false }
}

function cursorOf(key: string): string {
  return Buffer.from(key).toString('base64url')
}

function isKey(text: string): boolean {
  return !text.includes('\0') && !/[\ud800-\uffff]/.test(text)
}
