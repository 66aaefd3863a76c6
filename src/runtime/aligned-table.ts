export type Cell = string | number

/** A table for people. Numbers are aligned to the right. Without rows it has no lines. */
export function alignedTable(header: readonly string[], rows: readonly (readonly Cell[])[]): string[] {
  const [first] = rows
  if (!first) return []
  const texts = [header, ...rows].map((row) => row.map((cell) => cell.toLocaleString('en-US')))
  const widths = header.map((_, column) =>
    texts.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  )
  const align = (text: string, column: number): string => {
    const width = widths[column] ?? 0
    return typeof first[column] === 'number' ? text.padStart(width) : text.padEnd(width)
  }
  return texts.map((row) => row.map(align).join('  ').trimEnd())
}
