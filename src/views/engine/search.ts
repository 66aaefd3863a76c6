import { type JsonObject, parseJson } from '../../model/json.ts'
import { breathe } from '../../runtime/breathe.ts'
import type { Found, Probe, Row } from '../../storage/store.ts'
import { sortedProbe } from '../sorting.ts'
import { termsOf } from '../stored/node-row.ts'
import type { Edge, Lookup } from '../view.ts'
import type { Records } from './records.ts'

const CHILDREN_PER_PROBE = 4096

/** Some children of one parent, which is given by its index. */
export interface Match {
  readonly parent: number
  readonly rows: readonly Row[]
}

/** Is handed what each round trip has found. Unless the edge `hasOneProbe`, a child may come twice. */
export type Receive = (matches: readonly Match[]) => Promise<void> | void

interface Search {
  readonly parent: number
  readonly probe: Probe
  /** How many more matches it is to find. */
  readonly wanted: number
}

/** Finds the records that pass an edge's rule, a page at a time. All parents share each round trip to the store. */
export async function searchChildren(
  edge: Edge,
  parents: readonly Row[],
  records: Records,
  receive: Receive,
): Promise<void> {
  const matching = matcherOf(edge, parents)
  for (const lookup of edge.lookups) {
    // One term's rows come in the join's order, so the first of them are all that a limit can keep.
    const limit = (lookup.branch.ranged || edge.onward ? undefined : edge.limit) ?? Number.POSITIVE_INFINITY
    const rowsMax = edge.residual ? CHILDREN_PER_PROBE : Math.min(limit, CHILDREN_PER_PROBE)
    for (let searches = searchesOf(lookup, parents, limit); searches.length > 0; await breathe()) {
      const probes = searches.map(({ probe }) => probe)
      const results = await records.find(edge.child, lookup.sortedIndex ?? lookup.childIndex, probes, rowsMax)
      const matches: Match[] = []
      const unfinished: Search[] = []
      for (const [index, { parent, wanted }] of searches.entries()) {
        const { rows: candidates, next } = results[index] as Found
        const rows = matching(parent, candidates)
        if (rows.length > 0)
          matches.push({ parent, rows: rows.length > wanted ? rows.slice(0, wanted) : rows })
        if (next !== undefined && rows.length < wanted)
          unfinished.push({ parent, probe: next, wanted: wanted - rows.length })
      }
      await receive(matches)
      searches = unfinished
    }
  }
}

/** As `searchChildren`, but across the link records of a `through`. */
export function searchJoined(
  edge: Edge,
  parents: readonly Row[],
  records: Records,
  receive: Receive,
): Promise<void> {
  const { onward } = edge
  if (!onward) return searchChildren(edge, parents, records, receive)
  return searchChildren(edge, parents, records, (matches) => {
    const owners = matches.flatMap(({ parent, rows }) => rows.map(() => parent))
    const links = matches.flatMap(({ rows }) => rows)
    return searchChildren(onward, links, records, (beyond) =>
      receive(beyond.map(({ parent, rows }) => ({ parent: owners[parent] as number, rows }))),
    )
  })
}

function searchesOf(lookup: Lookup, parents: readonly Row[], wanted: number): Search[] {
  const probeOf = lookup.sortedIndex === undefined ? lookup.branch.local.probe : sortedProbe
  const searches: Search[] = []
  for (const [parent, row] of parents.entries())
    for (const term of termsOf(row, lookup.parentIndex))
      searches.push({ parent, probe: probeOf(term), wanted })
  return searches
}

function matcherOf(
  { residual }: Edge,
  parents: readonly Row[],
): (parent: number, candidates: readonly Row[]) => readonly Row[] {
  const parsed: JsonObject[] = []
  return (parent, candidates) => {
    if (!residual || candidates.length === 0) return candidates
    parsed[parent] ??= parseJson((parents[parent] as Row).value) as JsonObject
    const record = parsed[parent]
    return candidates.filter(({ value }) => residual(record, parseJson(value) as JsonObject))
  }
}
