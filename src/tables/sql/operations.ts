import { isJson, isObject, type JsonObject, parseJson } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import { Declarer } from '../../runtime/operation.ts'
import { counted, objectSchema } from '../../runtime/operation-parts.ts'
import type { Tables } from '../tables.ts'
import { resultLines } from './print.ts'

const declare = new Declarer<{ readonly tables: Tables }>()

const sql = declare.action({
  summary: 'Query the integration tables',
  command: { usage: 'sql <query>', options: ['params'] },
  route: { method: 'POST', path: '/v1/sql', body: 'input' },
  input: (z) =>
    z.strictObject({
      query: z.string().describe("One SELECT, in SQLite's dialect."),
      params: z
        .union([objectSchema(z), z.string()])
        .optional()
        .describe('A JSON object with a value for each :name in the query.'),
    }),
  output: (z) =>
    z.object({
      columns: z.array(z.string()),
      rows: z.array(objectSchema(z)),
      more: z.boolean().describe('Whether limits.sqlRows or limits.sqlResultSize left rows out.'),
    }),
  async run({ tables }, { query, params = {} }, { signal }) {
    const parameters = new Map(Object.entries(objectIn(params)))
    const [{ queries, options }, { objectsOf }] = await Promise.all([tables.engine(), import('./rows.ts')])
    const result = await queries.run({ sql: query, parameters }, signal)
    const rows = await objectsOf(result, options.limits.nesting)
    return { columns: result.columns.map(({ name }) => name), rows, more: result.more }
  },
  print: ({ columns, rows }) => resultLines(columns, rows),
  remarks: ({ rows, more }) =>
    more
      ? [
          `The result was cut after ${counted(rows.length, 'row')}. Narrow the query, or raise limits.sqlRows or limits.sqlResultSize.`,
        ]
      : [],
})

export const sqlOperations = { sql }

function objectIn(params: JsonObject | string): JsonObject {
  const value = typeof params === 'string' && isJson(params) ? parseJson(params) : params
  if (isObject(value)) return value
  const fix = 'Give each name its value, as in {"machine":"press-1"}.'
  throw new MillraceError('usage', { code: 'bad-parameter', cause: 'params is not a JSON object.', fix })
}
