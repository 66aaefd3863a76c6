// What several operations share.

import type { ZodOptional, ZodString, ZodType } from 'zod'
import { isObject, type JsonObject } from '../model/json.ts'
import { formatProblem, MillraceError, type Problem } from '../model/problem.ts'
import type { Zod } from './operation.ts'

export function cursorField(z: Zod): ZodOptional<ZodString> {
  return z.string().optional().describe('Where to go on, as an earlier page gave it.')
}

/** For a list whose cursor is the id of its last item. */
export function checkIdCursor(cursor: string | undefined, list: string): void {
  if (!/^\w*$/.test(cursor ?? '')) throw badCursor(list)
}

/**
 * A page of those among the first `span` that pass a test, and the item after which the next begins, if there is one.
 * @param found One more than `span`, unless the list ends sooner.
 */
export function filteredPage<Item>(
  found: readonly Item[],
  passes: (item: Item) => boolean,
  span: number,
  limit: number,
): { items: Item[]; last: Item | undefined } {
  const items = found.slice(0, span).filter(passes).slice(0, limit)
  const last = items.length === limit ? items.at(-1) : found[span - 1]
  return { items, last: last === found.at(-1) ? undefined : last }
}

/** For input that fits an operation's schema, and is of no use all the same. */
export function badInput(cause: string, fix: string): MillraceError {
  return new MillraceError('usage', { code: 'bad-input', cause, fix })
}

export function badCursor(list: string): MillraceError {
  const fix = 'Use the cursor of an earlier page, or none.'
  return new MillraceError('usage', { code: 'bad-cursor', cause: `this is no cursor of ${list}.`, fix })
}

/** A missing document is an answer. A misspelt view is an error. */
export function ifAbsent(error: unknown): undefined {
  if (error instanceof MillraceError && error.problems[0]?.code === 'no-document') return undefined
  throw error
}

export function problemSchema(z: Zod): ZodType<Problem> {
  return z.object({
    code: z.string(),
    place: z.string().optional(),
    cause: z.string(),
    fix: z.string().optional(),
  })
}

export function objectSchema(z: Zod): ZodType<JsonObject> {
  return z.custom<JsonObject>(isObject, { error: 'expected a JSON object' }).meta({ type: 'object' })
}

/** Such as `1 record` or `12,000 records`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  // Not toLocaleString, whose first call takes longer than a small `send`.
  const digits = String(count).replace(/\B(?=(\d{3})+$)/g, ',')
  return `${digits} ${count === 1 ? noun : plural}`
}

/** The place comes first, where editors look for it. */
export function warningLines(problem: Problem): string[] {
  return formatProblem({ ...problem, code: `warning ${problem.code}` }).split('\n')
}
