import type { Probe, Row, Table } from './store.ts'

/** Every row of a table between two keys, a page at a time. */
export async function* scanPages(
  table: Table,
  rowsMax: number,
  after?: string,
  before?: string,
): AsyncGenerator<Row[]> {
  for (let rows = await table.scan({ after, before, rowsMax }); rows.length > 0; ) {
    yield rows
    rows = await table.scan({ after: rows.at(-1)?.key, before, rowsMax })
  }
}

/** Every row that a probe finds, a page at a time. */
export async function* findPages(
  table: Table,
  index: number,
  probe: Probe,
  rowsMax: number,
): AsyncGenerator<readonly Row[]> {
  for (let next: Probe | undefined = probe; next !== undefined; ) {
    const [found] = await table.find(index, [next], rowsMax)
    if (found?.rows.length) yield found.rows
    next = found?.next
  }
}
