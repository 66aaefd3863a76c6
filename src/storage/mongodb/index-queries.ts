// The queries on a table's indexes. Each reads an index in its own order, and so never sorts.

import type { Document } from 'mongodb'
import type { Page } from './connection.ts'
import { SORT_KEY, type StoredRow, termField, termIndex } from './layout.ts'
import { slices } from './sizes.ts'
import type { TableSite } from './table-site.ts'

/** A row that an index has led to. The index's term field holds the term that did. */
export type Hit = StoredRow

/** The entries with a term from `from` up to `to`, and a key from `keyFrom`. */
export interface Stretch {
  readonly from: string
  readonly to: string
  readonly keyFrom: string
}

/** All the rows with these terms, in order of term and key, up to a total. It is one pass over the index. */
export function readTerms(
  site: TableSite,
  index: number,
  terms: readonly string[],
  limit: number,
): Promise<Page<Hit>> {
  const { key: sort, name: hint } = termIndex(index)
  const filter = { [termField(index)]: { $in: terms } }
  const entries = site.entries(index)
  if (!entries) return site.read((find) => ({ find, filter, sort, hint, limit, projection: site.projection }))
  return site.read((rows) => {
    const pipeline = [{ $match: filter }, { $sort: sort }, { $limit: limit }, ...toHits(site, index, rows)]
    return once(rows, [
      { $lookup: { from: entries, pipeline, as: 'hit' } },
      { $unwind: '$hit' },
      { $replaceWith: '$hit' },
    ])
  })
}

/** Some rows of each stretch in turn, up to a total. The server plans each stretch anew, which takes longer. */
export function readStretches(
  site: TableSite,
  index: number,
  stretches: readonly Stretch[],
  limits: { readonly each: number; readonly total: number },
): Promise<Page<{ readonly at: number; readonly hit: Hit }>> {
  const term = `$${termField(index)}`
  const within = [{ $gte: [term, '$$from'] }, { $lt: [term, '$$to'] }, { $gte: [`$${SORT_KEY}`, '$$key'] }]
  const variables = { from: '$stretch.from', to: '$stretch.to', key: '$stretch.keyFrom' }
  return site.read((rows) => {
    const pipeline = [
      { $match: { $expr: { $and: within } } },
      { $sort: termIndex(index).key },
      { $limit: limits.each },
      ...toHits(site, index, rows),
    ]
    return once(rows, [
      { $replaceWith: { stretch: { $literal: stretches } } },
      { $unwind: { path: '$stretch', includeArrayIndex: 'at' } },
      { $lookup: { from: site.entries(index) ?? rows, let: variables, pipeline, as: 'hit' } },
      { $unwind: '$hit' },
      { $limit: limits.total },
      { $project: { at: 1, hit: 1 } },
    ])
  })
}

export async function countTerms(
  site: TableSite,
  index: number,
  terms: readonly string[],
): Promise<number[]> {
  const { connection } = site
  const entries = site.entries(index)
  const counts = new Map<string, number>()
  for (const some of slices([...new Set(terms)], String)) {
    const pipeline = [
      { $match: { [termField(index)]: { $in: some } } },
      { $group: { _id: `$${termField(index)}`, count: { $sum: 1 } } },
    ]
    const query = (aggregate: string): Document => ({ aggregate, pipeline, hint: termIndex(index).name })
    const { items } = await (entries
      ? connection.explaining(() => connection.read(query(entries)))
      : site.read<Document>(query))
    for (const { _id, count } of items) counts.set(_id, count)
  }
  return terms.map((term) => counts.get(term) ?? 0)
}

/** Runs stages once, if there is any row. Starting from the rows ties the query to their collection's UUID. */
function once(rows: string, stages: readonly Document[]): Document {
  return { aggregate: rows, hint: { _id: 1 }, pipeline: [{ $limit: 1 }, { $project: { _id: 1 } }, ...stages] }
}

function toHits(site: TableSite, index: number, rows: string): Document[] {
  if (!site.entries(index)) return [{ $project: site.projection }]
  const fields = Object.keys(site.projection).map((field) => [field, `$found.${field}`])
  return [
    { $lookup: { from: rows, localField: SORT_KEY, foreignField: '_id', as: 'found' } },
    { $unwind: '$found' },
    { $project: { ...Object.fromEntries(fields), [termField(index)]: 1 } },
  ]
}
