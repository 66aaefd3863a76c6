// FairCom's conventions for parameters: null is the same as absent, and names from a list are in any letter case.

import { type ZodType, z } from 'zod'
import { isObject, type Json } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import { findingsOf } from '../../project/validate.ts'
import { DATABASE_NAME, OWNER_NAME } from '../../tables/records/fields.ts'

const PROBLEMS_MAX = 5

/** An unknown key is refused, since ignoring it would mislead. */
export function shape<Shape extends z.ZodRawShape>(fields: Shape) {
  const withoutNulls = (value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null)) : value
  return z.preprocess(withoutNulls, z.strictObject(fields))
}

export function choice<const Name extends string>(names: readonly Name[]): ZodType<Name> {
  const spelt = (value: unknown): unknown =>
    names.find((name) => typeof value === 'string' && name.toLowerCase() === value.toLowerCase()) ?? value
  return z.preprocess(spelt, z.enum(names))
}

export const json = z.custom<Json>((value) => value !== undefined, { error: 'expected a value' })
export const databaseName = choice([DATABASE_NAME]).optional()
export const ownerName = choice([OWNER_NAME]).optional()

/** What most actions take, and what their results say. */
export const placeFields = { databaseName, ownerName }
export const PLACE = { databaseName: DATABASE_NAME, ownerName: OWNER_NAME } as const

/** -1 means all. */
export const pagingFields = {
  skipRecords: z.int().min(0).default(0),
  maxRecords: z.int().min(-1).default(-1),
}
export const listingFields = { partialName: z.string().default(''), ...pagingFields }

/** The page of the items whose names begin with `partialName`. */
export function listed<Item>(
  items: readonly Item[],
  nameOf: (item: Item) => string,
  { partialName, skipRecords, maxRecords }: z.output<z.ZodObject<typeof listingFields>>,
): Item[] {
  return items
    .filter((item) => nameOf(item).toLowerCase().startsWith(partialName.toLowerCase()))
    .slice(skipRecords, maxRecords < 0 ? undefined : skipRecords + maxRecords)
}

/** Throws a `MillraceError`, which quotes no value. */
export function parsed<Output>(schema: ZodType<Output>, value: unknown): Output {
  const result = schema.safeParse(value)
  if (result.success) return result.data
  const findings = findingsOf(schema, value).slice(0, PROBLEMS_MAX)
  throw new MillraceError('usage', ...findings.map(({ code, cause, fix }) => ({ code, cause, fix })))
}

export function badParams(cause: string, fix: string): MillraceError {
  return new MillraceError('usage', { code: 'bad-value', cause, fix })
}
