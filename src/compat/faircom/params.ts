// FairCom's conventions for parameters: null is the same as absent, and names from a list are in any letter case.

import { type ZodType, z } from 'zod'
import { isObject, type Json } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import { findingsOf } from '../../model/validate.ts'
import { foldName } from '../../tables/catalog/table.ts'
import { DATABASE_NAME, OWNER_NAME } from '../../tables/records/fields.ts'

const PROBLEMS_MAX = 5
const LIST_ITEMS_MAX = 10_000
/** More than any shape has, with its synonyms. */
const KEYS_MAX = 40

/** For some names, the others that mean the same. */
export type Synonyms<Name extends PropertyKey> = { readonly [name in Name]?: readonly string[] }

/** An unknown key is refused, since ignoring it would mislead. So is a second key for the same thing. */
export function shape<Shape extends z.ZodRawShape>(fields: Shape, synonyms: Synonyms<keyof Shape> = {}) {
  const tidied = (value: unknown): unknown => {
    if (!isObject(value)) return value
    // Of so many keys some are unknown, and it would take long to word a refusal for each.
    const keys = Object.keys(value).filter((key) => value[key] !== null)
    const given = Object.fromEntries(keys.slice(0, KEYS_MAX).map((key) => [key, value[key]]))
    for (const [name, others = []] of Object.entries(synonyms)) {
      const other = others.find((key) => key in given)
      if (other === undefined || name in given) continue
      given[name] = given[other]
      delete given[other]
    }
    return given
  }
  return z.preprocess(tidied, z.strictObject(fields))
}

/** Its length is checked before its items, and those only up to the first that is wrong, so that a refusal is quick. */
export function list<Item>(item: ZodType<Item>, itemsMax = LIST_ITEMS_MAX): ZodType<Item[]> {
  return z.preprocess((value, { issues }) => {
    if (!Array.isArray(value)) return value
    if (value.length > itemsMax) {
      issues.push({ code: 'custom', message: `expected at most ${itemsMax} items`, input: value })
      return []
    }
    const wrongAt = value.findIndex((each) => !item.safeParse(each).success)
    return wrongAt === -1 ? value : value.slice(0, wrongAt + 1)
  }, z.array(item))
}

export function choice<const Name extends string>(
  names: readonly Name[],
  synonyms: Synonyms<NoInfer<Name>> = {},
): ZodType<Name> {
  const meanings = new Map(
    names.flatMap((name) => [name, ...(synonyms[name] ?? [])].map((each) => [each.toLowerCase(), name])),
  )
  const spelt = (value: unknown): unknown =>
    (typeof value === 'string' ? meanings.get(value.toLowerCase()) : undefined) ?? value
  return z.preprocess(spelt, z.enum(names))
}

export const json = z.custom<Json>((value) => value !== undefined, { error: 'expected a value' })
/** `ctreeSQL` is the default database of FairCom's other servers. */
export const databaseName = choice([DATABASE_NAME], { [DATABASE_NAME]: ['', 'ctreeSQL'] }).optional()
/** All users share the tables, and each may give their own name. */
export const ownerName = z.string().max(256).optional()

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

/** Names of fields are in any letter case, and the last of two would silently win. */
export function requireDistinct(names: Iterable<string>, place: string): void {
  const seen = new Set<string>()
  for (const name of names) {
    if (seen.has(foldName(name)))
      throw badParams(`${place} has the field ${JSON.stringify(name.slice(0, 100))} twice.`, 'Give it once.')
    seen.add(foldName(name))
  }
}

export function badParams(cause: string, fix: string): MillraceError {
  return new MillraceError('usage', { code: 'bad-value', cause, fix })
}
