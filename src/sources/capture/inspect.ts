import { type Finding, MillraceError, type Report } from '../../model/problem.ts'
import type { FoundStream } from '../../runtime/feature.ts'
import { briefly } from './briefly.ts'
import type { Capture } from './capture.ts'
import type { Remark, TableName } from './database.ts'
import { type Chosen, survey } from './survey.ts'

/** A database that is away must not keep the other stages from starting. */
const INSPECTION_MS = 15_000

/** See `Source.inspect`. */
export async function inspect(capture: Capture, report: Report): Promise<FoundStream[] | undefined> {
  try {
    return await briefly(capture, undefined, INSPECTION_MS, async (database) => {
      const { tables, keyless, findings } = await survey(database, capture)
      const remarks = await database.check([...tables, ...keyless])
      const all = [
        ...findings,
        ...remarks.map(findingOf),
        ...tables.flatMap((table) => keyFindings(table, capture)),
      ]
      for (const finding of new Map(all.map((each) => [each.cause, each])).values()) report(finding)
      return tables.map(foundStreamOf)
    })
  } catch (error) {
    if (!(error instanceof MillraceError)) throw error
    for (const { place, cause, ...problem } of error.problems) {
      const outage = error.kind === 'unavailable'
      report({ ...problem, cause: place ? `${place}: ${cause}` : cause, path: ['connection'], outage })
    }
    return undefined
  }
}

export function tableNameOf({ origin: [schema = '', name = '', reach] }: FoundStream): TableName {
  return { schema, name, isAtHand: reach === 'at hand' }
}

function foundStreamOf(table: Chosen): FoundStream {
  return {
    name: table.stream,
    origin: [table.schema, table.name, ...(table.isAtHand ? ['at hand'] : [])],
    key: table.key,
    fields: table.columns.flatMap(({ name, type }) =>
      type && table.takes(name) ? [[name, type] as const] : [],
    ),
  }
}

/** A pattern passes over a table that has no key. */
function findingOf({ table, place: _, ...remark }: Remark): Finding {
  if (!table) return { ...remark, path: ['connection'] }
  const { rule, key } = table as Chosen
  if (key.length > 0 || rule.stream !== undefined) return { ...remark, path: rule.path }
  const fix = `${remark.fix ?? ''} Until then it is not captured. List it under "exclude" if that is as it should be.`
  return { ...remark, fix: fix.trim(), path: rule.path, warning: true }
}

function keyFindings({ stream, label, key, rule }: Chosen, { givens }: Capture): Finding[] {
  const declared = givens.stream(stream)
  const agrees = declared.key.length === 0 || String(declared.key.toSorted()) === String(key.toSorted())
  if (agrees && !declared.keyless) return []
  return [
    {
      path: rule.path,
      code: 'other-key',
      cause: `the key of "${label}" is (${key.join(', ')}), but streams.${stream} declares another.`,
      fix: `Remove "${declared.keyless ? 'keyless' : 'key'}" there: a captured stream has the key of its table.`,
    },
  ]
}
