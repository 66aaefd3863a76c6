import { z } from 'zod'
import { formatBytes } from '../../../model/bytes.ts'
import { stringifyJson } from '../../../model/json.ts'
import { parseFilter } from '../../../tables/sql/filter/parse.ts'
import { soleQuery } from '../../../tables/sql/statement.ts'
import { QueryWalk, TableWalk, type Walk } from '../../../tables/sql/walks.ts'
import { type ActionContext, action, type Outcome } from '../action.ts'
import type { Cursor } from '../cursors.ts'
import { pageText } from '../format.ts'
import { badParams, choice, json, list, pagingFields, placeFields, shape } from '../params.ts'

const ALL = Number.MAX_SAFE_INTEGER
/** A cursor keeps its parameters in memory. */
const CURSOR_PARAMETERS_MAX = 2 ** 16

/** FairCom's SQL has these where SQLite's has LIMIT and OFFSET. */
const TOP =
  /^(select\s+(?:distinct\s+|all\s+)?)(?:top\s+(\d+)\s+(?:skip\s+(\d+)\s+)?|skip\s+(\d+)\s+(?:top\s+(\d+)\s+)?)/i

const readingFields = { ...placeFields, ...pagingFields, returnCursor: z.boolean().default(false) }

const getRecordsByTable = action(
  {
    ...readingFields,
    tableName: z.string(),
    tableFilter: z.string().default(''),
    reverseOrder: z.boolean().default(false),
  },
  async (params, context) => {
    const { engine } = context
    const { tableFilter, reverseOrder, skipRecords, returnCursor } = params
    const table = engine.catalog.get(params.tableName)
    const walk = new TableWalk(table.id, tableFilter.trim() === '' ? undefined : parseFilter(tableFilter))
    if (reverseOrder && returnCursor)
      throw badParams(
        'a cursor has no reverseOrder.',
        'Fetch a negative number, with startFrom afterLastRecord.',
      )
    const direction = reverseOrder ? -1 : 1
    const position = await walk.move(
      engine,
      reverseOrder ? await walk.end(engine) : 0,
      direction * skipRecords,
    )
    return begin(walk, position, direction, params, context)
  },
)

const getRecordsUsingSQL = action(
  {
    ...readingFields,
    sql: z.string(),
    sqlParams: list(shape({ name: z.string(), value: json.default(null) })).default([]),
    sqlForwardOnly: z.boolean().optional(),
  },
  (params, context) => {
    const { sql, sqlParams, skipRecords, returnCursor } = params
    const parameters = new Map(sqlParams.map(({ name, value }) => [name.replace(/^[:@$]/, ''), value]))
    if (parameters.size < sqlParams.length) throw badParams('sqlParams has a name twice.', 'Give each once.')
    if (returnCursor && stringifyJson(sqlParams).length > CURSOR_PARAMETERS_MAX) {
      const cause = `the sqlParams of a cursor are larger than ${formatBytes(CURSOR_PARAMETERS_MAX)}.`
      throw badParams(cause, 'Page with skipRecords instead.')
    }
    return begin(
      new QueryWalk({ sql: withLimit(soleQuery(sql)), parameters }),
      skipRecords,
      1,
      params,
      context,
    )
  },
)

const fetchFields = {
  cursorId: z.string(),
  startFrom: choice(['currentPosition', 'beforeFirstRecord', 'afterLastRecord']).optional(),
  skipRecords: z.int().default(0),
  fetchRecords: z.int(),
}

const getRecordsFromCursor = action(fetchFields, (params, context) => {
  const cursor = context.cursors.get(context.session, params.cursorId)
  const fetching = cursor.turn.then(() => fetchFrom(cursor, params, context))
  cursor.turn = fetching.then(
    () => {},
    () => {},
  )
  return fetching
})

const closeCursor = action({ cursorId: z.string() }, ({ cursorId }, { cursors, session }) => {
  cursors.close(session, cursorId)
  return {}
})

export const queryActions = { getRecordsByTable, getRecordsUsingSQL, getRecordsFromCursor, closeCursor }

async function begin(
  walk: Walk,
  position: number,
  direction: number,
  { maxRecords, returnCursor }: z.output<z.ZodObject<typeof readingFields>>,
  { engine, session, cursors, format }: ActionContext,
): Promise<Outcome> {
  if (!returnCursor) {
    const { result } = await walk.read(engine, position, direction * (maxRecords < 0 ? ALL : maxRecords))
    return pageText(result, format, { requestedRecordCount: maxRecords })
  }
  if (maxRecords >= 0)
    throw badParams('a cursor has no maxRecords.', 'Give fetchRecords to getRecordsFromCursor.')
  // A fault in the query is told now, and not at the first fetch.
  await walk.read(engine, position, 0)
  return { cursorId: cursors.open(session, walk, position) }
}

/** A fetch that fails leaves the cursor where it was. */
async function fetchFrom(
  cursor: Cursor,
  { startFrom, skipRecords, fetchRecords }: z.output<z.ZodObject<typeof fetchFields>>,
  { engine, format }: ActionContext,
): Promise<string> {
  const { walk } = cursor
  const start =
    startFrom === 'afterLastRecord'
      ? await walk.end(engine)
      : startFrom === 'beforeFirstRecord'
        ? 0
        : cursor.position
  const { result, position } = await walk.read(
    engine,
    await walk.move(engine, start, skipRecords),
    fetchRecords,
  )
  const text = await pageText(result, format, { requestedRecordCount: fetchRecords })
  cursor.position = position
  return text
}

function withLimit(query: string): string {
  const [whole, select, ...counts] = TOP.exec(query) ?? []
  if (whole === undefined) return query
  const [top = counts[3] ?? '-1', skip = counts[2] ?? '0'] = counts
  return `${select}${query.slice(whole.length)} LIMIT ${top} OFFSET ${skip}`
}
