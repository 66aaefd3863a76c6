// The driver spends more on handing over a column than SQLite spends on finding the row. So a batched read
// returns one blob: rows parted by a byte that UTF-8 never holds, and columns parted by NUL. The value
// comes last, as only it may hold a NUL.

/** The value and terms of any other row are left out, to be fetched only while the page has room. */
export const IS_SMALL = 'octet_length(r.value) <= 4096'

const ROW_END = 0xff

/** Is told each row, with the place of the key or term that found it. A value that was left out is null. */
export type Visit = (
  asked: number,
  key: string,
  meta: string,
  terms: (string | null)[],
  value: string | number | null,
) => void

/** Packs the rows `r` of `source`, which joins them to `asked`, a `json_each`. */
export function packedSelect(source: string, indexCount: number): string {
  // The sign before a term, `=` (3d), tells an empty one from none. That before an address is `@` (40).
  const terms = Array.from(
    { length: indexCount },
    (_, index) => `iif(term_${index} IS NULL, x'00', x'003d'), term_${index}, `,
  ).join('')
  // Numbers sort before all text.
  const value = `iif(r.value < '', x'0040', x'003d'), r.value`
  const start = `asked.key, x'00', r.key, x'00', meta`
  const blanks = `x'${'00'.repeat(indexCount + 1)}'`
  const row = `iif(${IS_SMALL}, concat(${start}, ${terms}${value}), concat(${start}, ${blanks}))`
  return `SELECT CAST(group_concat(packed, x'ff') AS BLOB) FROM (SELECT ${row} AS packed FROM ${source})`
}

/** Each row is decoded by itself, so that a row which is kept does not hold the others in memory. */
export function unpackRows(packed: Uint8Array | null, indexCount: number, visit: Visit): void {
  if (!packed) return
  const bytes = Buffer.from(packed.buffer, packed.byteOffset, packed.length)
  for (let start = 0; start < bytes.length; ) {
    const found = bytes.indexOf(ROW_END, start)
    const end = found === -1 ? bytes.length : found
    unpackRow(bytes.toString('utf8', start, end), indexCount, visit)
    start = end + 1
  }
}

function unpackRow(text: string, indexCount: number, visit: Visit): void {
  const keyAt = text.indexOf('\0') + 1
  const metaAt = text.indexOf('\0', keyAt) + 1
  const termsAt = text.indexOf('\0', metaAt) + 1
  const terms: (string | null)[] = new Array(indexCount)
  let at = termsAt
  for (let index = 0; index < indexCount; index++) {
    const end = text.indexOf('\0', at)
    terms[index] = end === at ? null : text.slice(at + 1, end)
    at = end + 1
  }
  const rest = text.slice(at + 1)
  const value = at === text.length ? null : text[at] === '@' ? Number(rest) : rest
  visit(
    Number(text.slice(0, keyAt - 1)),
    text.slice(keyAt, metaAt - 1),
    text.slice(metaAt, termsAt - 1),
    terms,
    value,
  )
}
