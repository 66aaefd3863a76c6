// What `where` does with a change, so that readers of its output have exactly the current records that pass.

import { parseJson } from '../../model/json.ts'
import { NO_VARIATION, supersedes, type Variation, variationOf } from '../../model/variation.ts'
import type { Standing } from './passed-keys.ts'

export interface Arrival {
  readonly kind: 'passing' | 'failing' | 'delete' | 'tombstone'
  readonly variation: Variation
  /** Its JSON, where there is one. */
  readonly version: string | null
}

export interface Circumstances {
  readonly hasVariation: boolean
  readonly tombstonesDelete: boolean
  /** See `PassedKeys`. */
  readonly isComplete: boolean
  /** The standing may hold this very change already, though readers never got it. */
  readonly isReplay: boolean
}

export interface Verdict {
  /** Whether it gives output. That of a failing record is a delete. */
  readonly isSent: boolean
  readonly standing: Standing
}

export function verdictOn(arrival: Arrival, standing: Standing, circumstances: Circumstances): Verdict {
  const { kind, variation } = arrival
  const { hasVariation, tombstonesDelete, isComplete, isReplay } = circumstances
  const isRemoval = kind === 'delete' || kind === 'tombstone' || (kind === 'failing' && isReplay)
  if (hasVariation && !supersedes(variation, standing.seen, isRemoval)) {
    // Readers who have a newer version ignore this one. To the others it would bring the record back.
    return { isSent: kind === 'passing' ? standing.state === 'shown' : isReplay, standing }
  }
  const seen = variation === NO_VARIATION ? standing.seen : variation
  // Only after a rewinding do readers have a version that is yet to be read again.
  const isPast = variation !== NO_VARIATION && variation < shownVariation(standing)
  if (isPast) return { isSent: kind === 'passing' || isReplay, standing: { ...standing, seen } }
  if (kind === 'passing')
    return { isSent: true, standing: { state: 'shown', seen, shownAt: isComplete ? arrival.version : null } }
  // Readers whose version is not known may have ignored the last delete as older.
  const isShown = standing.state === 'shown' || (hasVariation && !isComplete)
  const isSent = isShown || isReplay || (kind === 'tombstone' && standing.state === 'deleted')
  const state = isSent && kind === 'delete' && tombstonesDelete ? 'deleted' : 'absent'
  return { isSent, standing: { state, seen, shownAt: null } }
}

function shownVariation({ shownAt }: Standing): Variation {
  return (shownAt !== null && variationOf(parseJson(shownAt))) || NO_VARIATION
}
