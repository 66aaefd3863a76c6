import type { Page } from '../../runtime/operation.ts'
import { badCursor } from '../../runtime/operation-parts.ts'
import type { Engine } from '../engine.ts'
import { recordText } from './reader.ts'

export interface Paging {
  readonly table: string
  /** The id of the last record that was given. */
  readonly cursor?: string | undefined
  readonly newest?: boolean | undefined
  readonly errors?: boolean | undefined
}

/** The most records that one page looks at. */
const SPAN_MAX = 20_000

export async function pageOf(engine: Engine, paging: Paging, limit: number): Promise<Page> {
  const { file, registry, reader } = engine
  const { cursor, newest: backwards = false, errors: onlyErrors = false } = paging
  if (!/^\d{1,15}$/.test(cursor ?? '0')) throw badCursor('a table')
  return file.readDurably((): Page => {
    const table = registry.exactCatalog().get(paging.table)
    const [firstId, lastId] = reader.bounds(table)
    const [start, end] = backwards ? [lastId + 1, firstId] : [firstId - 1, lastId]
    const inward = backwards ? Math.min : Math.max
    const outward = backwards ? Math.max : Math.min
    const afterId = inward(start, Number(cursor ?? start))
    const untilId = outward(end, afterId + (backwards ? -SPAN_MAX : SPAN_MAX))
    const records = reader.page(table, { afterId, untilId, backwards, onlyErrors, recordsMax: limit })
    const reached = records.at(-1)?.id ?? inward(afterId, untilId)
    const more = backwards ? reached > end : reached < end
    const items = records.map((record) => recordText(table, record))
    return { items, cursor: backwards && !more ? null : String(reached), more }
  })
}
