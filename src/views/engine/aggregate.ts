import { type JsonObject, parseJson } from '../../model/json.ts'
import { breathe } from '../../runtime/breathe.ts'
import type { Found, Probe, Row } from '../../storage/store.ts'
import type { Measure } from '../result.ts'
import { sortedProbe } from '../sorting.ts'
import { termsOf } from '../stored/node-row.ts'
import { totalsTerm } from '../stored/tables.ts'
import { type Edge, hasOneProbe, type Lookup } from '../view.ts'
import { type Allowance, findJoined } from './children.ts'
import type { Records } from './records.ts'
import { searchJoined } from './search.ts'
import { Tally } from './tally.ts'

/** More than the most shards. */
const TOTALS_PER_TERM_MAX = 2 ** 16

/** The object that a join's aggregate gives each parent. */
export async function findAggregates(
  edge: Edge,
  parents: readonly Row[],
  records: Records,
  allowance: Allowance,
): Promise<string[]> {
  const tallies = parents.map(() => new Tally(edge.aggregate as Measure[]))
  const add = (parent: number, row: Row): void => {
    const record = parseJson(row.value) as JsonObject
    tallies[parent]?.add(record, 1)
    tallies[parent]?.compare(record)
  }
  if (edge.totals) await readTotals(edge, parents, records, tallies)
  else if (edge.limit === undefined) await eachJoined(edge, parents, records, allowance, add)
  else {
    for (const [parent, rows] of (await findJoined(edge, parents, records, allowance)).entries())
      for (const row of rows) add(parent, row)
  }
  return tallies.map((tally) => tally.text())
}

/** Costs the same however many records there are. Each parent has a term, or it would not be asked for. */
async function readTotals(
  edge: Edge,
  parents: readonly Row[],
  records: Records,
  tallies: readonly Tally[],
): Promise<void> {
  const terms = parents.map((row) => termsOf(row, (edge.lookups[0] as Lookup).parentIndex)[0] as string)
  const totalsProbes = terms.map((term) => totalsTerm(edge, term))
  await eachFound(
    totalsProbes,
    (probes) => records.findTotals(probes, TOTALS_PER_TERM_MAX),
    (parent, row) => {
      tallies[parent]?.addSaved(row.value)
      return true
    },
  )
  for (const index of edge.totals?.extremes ?? []) {
    await eachFound(
      terms.map(sortedProbe),
      (probes) => records.find(edge.child, index, probes, 1),
      (parent, row) => {
        tallies[parent]?.compare(parseJson(row.value) as JsonObject)
        return false
      },
    )
  }
}

/** Follows each probe for as long as `visit` wants more. */
async function eachFound(
  probes: readonly Probe[],
  find: (probes: readonly Probe[]) => Promise<Found[]>,
  visit: (asked: number, row: Row) => boolean,
): Promise<void> {
  for (let open = [...probes.entries()]; open.length > 0; await breathe()) {
    const results = await find(open.map(([, probe]) => probe))
    open = open.flatMap(([asked], index): [number, Probe][] => {
      const { rows, next } = results[index] as Found
      return rows.every((row) => visit(asked, row)) && next !== undefined ? [[asked, next]] : []
    })
  }
}

/** Holds no more than the keys of the records, and those only where one may be found twice. */
function eachJoined(
  edge: Edge,
  parents: readonly Row[],
  records: Records,
  allowance: Allowance,
  visit: (parent: number, row: Row) => void,
): Promise<void> {
  const seen = hasOneProbe(edge) && !edge.onward ? undefined : parents.map(() => new Set<string>())
  return searchJoined(edge, parents, records, (matches) => {
    for (const { parent, rows } of matches) {
      for (const row of rows) {
        if (seen?.[parent]?.has(row.key)) continue
        seen?.[parent]?.add(row.key)
        if (seen && allowance.isShared) allowance.spend(row.key.length)
        visit(parent, row)
      }
    }
  })
}
