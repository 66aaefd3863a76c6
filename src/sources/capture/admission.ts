import type { Problem } from '../../model/problem.ts'
import type { TaskSurroundings } from '../../runtime/stage.ts'
import type { Capture } from './capture.ts'
import type { Database, TableName } from './database.ts'
import type { SourceState, StateRows, TableState } from './state.ts'
import { type Chosen, survey } from './survey.ts'
import { basisOf } from './track.ts'

export interface AdmissionParts {
  readonly capture: Capture
  readonly rows: StateRows
  readonly state: SourceState
  readonly surroundings: TaskSurroundings
}

export interface Admitted {
  readonly tables: readonly Chosen[]
  /** All that the database has. */
  readonly names: readonly TableName[]
  /** What keeps other tables from being captured. */
  readonly warnings: readonly Problem[]
}

/** The tables that a running source takes. It may meet some that `check` has never seen. */
export async function admit(database: Database, parts: AdmissionParts): Promise<Admitted> {
  const { tables, keyless, findings, names, miswritten } = await survey(database, parts.capture)
  const stored = await parts.rows.tables(tables.map(({ stream }) => stream))
  const warnings = [
    ...findings.map(({ code, cause, fix }): Problem => ({ code, cause, fix })),
    ...keyless.map(unkeyed),
  ]
  const admitted: Chosen[] = []
  for (const [at, table] of tables.entries()) {
    const isSettled = stored[at]?.basis === basisOf(table, parts.state.id)
    const objection = isSettled
      ? undefined
      : miswritten.has(table)
        ? unsure(table)
        : await streamInUse(table, stored[at], parts)
    if (objection) warnings.push(objection)
    else admitted.push(table)
  }
  return { tables: admitted, names, warnings }
}

/** A pattern must not let a table that has appeared later write over the records of another writer. */
async function streamInUse(
  { label, stream, rule }: Chosen,
  stored: TableState | undefined,
  { capture, state, surroundings: { log } }: AdmissionParts,
): Promise<Problem | undefined> {
  if (rule.stream !== undefined) return undefined
  const isContested =
    capture.givens.writerOf(stream) === undefined && capture.rivals.some((rival) => rival.mayFind(stream))
  const isFed = !stored && state.position !== undefined && ((await log.totals([stream])).get(stream) ?? 0) > 0
  if (!isContested && !isFed) return undefined
  return {
    code: 'shared-stream',
    cause: `"${label}" is not captured, as ${isFed ? 'something else has written' : 'another source may write'} the stream "${stream}".`,
    fix: 'Name it under "tables", with "to" if it should have another stream, or give the source a "prefix".',
  }
}

/** A misspelt column under `without` may be a secret. */
function unsure({ label }: Chosen): Problem {
  return {
    code: 'not-captured',
    cause: `"${label}" is not captured, as its list of columns is at fault.`,
    fix: 'Correct the list, and restart Millrace.',
  }
}

function unkeyed({ label }: Chosen): Problem {
  return {
    code: 'no-primary-key',
    cause: `"${label}" is not captured, as its changes cannot be told apart by a key.`,
    fix: '`millrace check` names the statement that mends it. Or list it under "exclude".',
  }
}
