import type { Found, Probe } from '../../storage/store.ts'
import type { Lookup } from '../view.ts'
import type { Records } from './records.ts'
import type { Trail } from './trail.ts'

const PARENTS_PER_PROBE = 1024

/** Fresh changes are followed through this many records at once. The backlog takes the rest. */
const FRESH_PARENTS_MAX = 8192

/**
 * Step two, by one level: adds the parents that the probes find to the trail. It reads today's records,
 * which is enough: a parent that has moved since the child changed has left a trail of its own.
 * The edge's residual is not checked, so it may reach a document that turns out unchanged.
 */
export async function climb(
  lookup: Lookup,
  probes: readonly Probe[],
  records: Records,
  trail: Trail,
): Promise<Found[]> {
  const { parent } = lookup.edge
  const results = await records.find(parent, lookup.parentIndex, probes, PARENTS_PER_PROBE)
  for (const { rows } of results) for (const row of rows) trail.touch(parent, row)
  return results
}

/** Walks up to the documents as far as is quickly done. The walks that are left stay in the trail. */
export async function walkUp(trail: Trail, records: Records): Promise<void> {
  let parents = 0
  for (const [lookup, waiting] of trail.walks) {
    if (waiting.size === 0 || parents > FRESH_PARENTS_MAX) continue
    const terms = [...waiting]
    const results = await climb(lookup, terms.map(lookup.branch.foreign.probe), records, trail)
    for (const [index, { rows, next }] of results.entries()) {
      parents += rows.length
      if (next === undefined) waiting.delete(terms[index] as string)
    }
  }
}
