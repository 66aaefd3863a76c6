// The indexes that outside readers of exposed tables use. This file loads no driver until it must.

import type { Path } from '../../model/json.ts'
import type { Exposure } from '../store.ts'
import type { IndexOutcome } from './collections.ts'
import type { MongoSettings } from './settings.ts'

export interface IndexDescription {
  readonly name: string
  readonly key: Record<string, 1>
  readonly unique: boolean
}

export interface CollectionDescription {
  readonly collection: string
  readonly indexes: IndexDescription[]
}

export type { IndexOutcome }

/** MongoDB allows 32 fields in an index and 64 indexes on a collection, some of which the store needs. */
const INDEX_FIELDS_MAX = 32
const INDEXES_MAX = 40

/** Exposures of one name share a collection. A field that MongoDB's paths cannot name gets no index. */
export function describeExposed(exposures: readonly Exposure[]): CollectionDescription[] {
  return [...new Set(exposures.map(({ name }) => name))].map((collection) => {
    const sharing = exposures.filter(({ name }) => name === collection)
    const onValues = sharing.flatMap(({ valueIndexes }) => valueIndexes.map(valueFields))
    const onLinks = sharing.flatMap(({ links }) =>
      links.map((name) => [`dependency.${linkField(name)}.__pk`]),
    )
    const all = [['__pk'], ...onValues, ...onLinks].filter((fields) => fields.length > 0).map(describeIndex)
    const distinct = new Map(all.map((index) => [JSON.stringify(index.key), index]))
    return { collection, indexes: [...distinct.values()].slice(0, INDEXES_MAX) }
  })
}

/** Makes the collections and indexes that are missing. It changes and removes nothing. */
export async function createExposed(
  settings: MongoSettings,
  exposures: readonly Exposure[],
): Promise<IndexOutcome[]> {
  const [{ Connection }, { ensureIndexes }, { checkNotForeign }] = await Promise.all([
    import('./connection.ts'),
    import('./collections.ts'),
    import('./placement.ts'),
  ])
  const connection = await Connection.open(settings)
  try {
    for (const { name } of exposures) await checkNotForeign(connection, name)
    const outcomes: IndexOutcome[] = []
    for (const { collection, indexes } of describeExposed(exposures))
      outcomes.push(...(await ensureIndexes(connection, { name: collection }, indexes)))
    return outcomes
  } catch (error) {
    throw connection.explain(error)
  } finally {
    await connection.close()
  }
}

/** The field of `dependency` that holds a list. What a path cannot hold becomes "_". */
export function linkField(name: string): string {
  return name.replace(/^\$|^$|[.\0]/g, '_')
}

export function isIndexable(path: Path): boolean {
  return path.every((step) => /^[^$.\0][^.\0]*$/.test(String(step)))
}

function valueFields(paths: readonly Path[]): string[] {
  const fields = paths.filter(isIndexable).map((path) => ['value', ...path].join('.'))
  return [...new Set(fields)].slice(0, INDEX_FIELDS_MAX)
}

/** Named as MongoDB would name it. */
function describeIndex(fields: readonly string[]): IndexDescription {
  return {
    name: fields.map((field) => `${field}_1`).join('_'),
    key: Object.fromEntries(fields.map((field) => [field, 1])),
    unique: fields[0] === '__pk',
  }
}
