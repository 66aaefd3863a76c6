import { justAfter, type Probe, type Row, type Table } from '../../../storage/store.ts'
import { termsOf } from '../../stored/node-row.ts'
import type { Stretch } from './plan-search.ts'

/** One entry of an index, within one of a plan's stretches. */
export interface Place {
  readonly stretch: number
  readonly term: string
  readonly key: string
}

export interface Hit {
  readonly row: Row
  readonly place: Place
  /** A row is hit once for each of its terms in the plan. Only its first hit counts, so no page need remember it. */
  readonly isFirst: boolean
}

const PROBES_MAX = 256

/** The entries of a plan in its order, from after a place. */
export async function* hitsIn(
  table: Table,
  plan: readonly Stretch[],
  after: Place | undefined,
  rowsMax: number,
): AsyncGenerator<Hit> {
  let last = after
  // Many stretches are asked for at once only while they turn out short, as the rest of a reply is wasted.
  for (let start = after?.stretch ?? 0, width = 2; start < plan.length; ) {
    const { index } = plan[start] as Stretch
    const stretches = plan.slice(start, start + width).filter((stretch) => stretch.index === index)
    const probes = stretches.map((stretch, at) =>
      probeOf(stretch, last?.stretch === start + at ? last : undefined),
    )
    width = Math.min(2 * width, PROBES_MAX)
    for (const { rows, next } of await table.find(index, probes, rowsMax)) {
      for (const row of rows) {
        const term = termAfter(row, plan[start] as Stretch, last?.stretch === start ? last : undefined)
        // The row has changed since the index was read.
        if (term === undefined) continue
        last = { stretch: start, term, key: row.key }
        yield { row, place: last, isFirst: isFirstHit(row, last, plan) }
      }
      if (next !== undefined) {
        width = 1
        break
      }
      start++
    }
  }
}

function probeOf({ from, to }: Stretch, after: Place | undefined): Probe {
  if (after) return { from: after.term, to, afterKey: after.key }
  return to === justAfter(from) ? from : { from, to }
}

/** The store does not say which term led to a row: it is the first whose entry comes after the last one seen. */
function termAfter(row: Row, { index, from, to }: Stretch, last: Place | undefined): string | undefined {
  const lowest = last === undefined ? from : row.key > last.key ? last.term : justAfter(last.term)
  return termsOf(row, index).find((term) => term >= lowest && term < to)
}

function isFirstHit(row: Row, { stretch, term }: Place, plan: readonly Stretch[]): boolean {
  const { index } = plan[stretch] as Stretch
  for (let earlier = 0; earlier <= index; earlier++) {
    const precedes = (other: string): boolean => earlier < index || other < term
    if (termsOf(row, earlier).some((other) => precedes(other) && covers(plan, earlier, other))) return false
  }
  return true
}

function covers(plan: readonly Stretch[], index: number, term: string): boolean {
  for (let low = 0, high = plan.length; low < high; ) {
    const middle = (low + high) >>> 1
    const stretch = plan[middle] as Stretch
    if (stretch.index < index || (stretch.index === index && stretch.to <= term)) low = middle + 1
    else if (stretch.index > index || stretch.from > term) high = middle
    else return true
  }
  return false
}
