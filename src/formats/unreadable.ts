import { formatBytes } from '../model/bytes.ts'

/** Text that no setting could make a record of. */
export interface Unreadable {
  readonly line: number
  /** The text as it arrived, or the beginning of an oversize one. */
  readonly text: string
  /** The cause and the fix. */
  readonly fault: string
}

/** Cuts text into records. However the text is divided among the calls, the records are the same. */
export interface Splitter<Item> {
  /** The line that the text has reached. */
  readonly line: number
  /** Whether the last call has held records back. Then call `end` again, or `push` with no text. */
  readonly hasMore?: boolean
  /** No piece but the last may end with a carriage return. */
  push(text: string): (Item | Unreadable)[]
  end(): (Item | Unreadable)[]
}

/** All that a piece of text completes, in as many batches as the splitter makes of it. */
export function* batchesOf<Item>(
  splitter: Splitter<Item>,
  text: string,
  isLast = false,
): Generator<(Item | Unreadable)[]> {
  yield splitter.push(text)
  while (splitter.hasMore) yield splitter.push('')
  if (!isLast) return
  do yield splitter.end()
  while (splitter.hasMore)
}

const EXCERPT_LENGTH = 1024

/** UTF-8 takes at most three bytes for each of JavaScript's units. */
export function isLarger(text: string, bytes: number): boolean {
  return text.length * 3 > bytes && Buffer.byteLength(text) > bytes
}

export function excerptOf(text: string): string {
  // Copied, because a slice would keep the whole text in memory.
  return text.length > EXCERPT_LENGTH ? `${Buffer.from(text.slice(0, EXCERPT_LENGTH))}…` : text
}

export function sizeFault(bytesMax: number): string {
  return `the record is larger than the limit of ${formatBytes(bytesMax)}. Make it smaller, or raise limits.messageSize.`
}

export function oversize(line: number, text: string, bytesMax: number): Unreadable {
  return { line, text: excerptOf(text.slice(0, bytesMax + 1)), fault: sizeFault(bytesMax) }
}
