import { stringifyJson } from '../../model/json.ts'
import { entryStreamsOf } from '../definition/reads.ts'
import { digestOf } from '../digest.ts'
import { endOf, furthest, type Mark, markOf, STREAM_START } from '../lifecycle/marks.ts'
import type { Roster } from '../lifecycle/roster.ts'
import { eraOf } from '../lifecycle/standing.ts'
import type { ShardState, Watch } from './state.ts'
import type { Workshop } from './workshop.ts'

type Wanted = Pick<Watch, 'journey' | 'stream' | 'era' | 'signature'> & {
  readonly published: Mark | undefined
}

export function wantedWatches(roster: Roster): Wanted[] {
  return roster.open.flatMap(({ journey, standing }) =>
    entryStreamsOf(journey).map((stream) => {
      const rules = journey.streamEntries.filter((entry) => entry.stream === stream)
      const signature = digestOf(
        stringifyJson(rules.map(({ where, takesHistory }) => [where.text, takesHistory])),
      )
      const published = standing.marks.find(([name]) => name === stream)?.[1]
      return { journey: journey.name, stream, era: eraOf(standing), signature, published }
    }),
  )
}

/** Whether the shard has yet to be opened anew, and to read a stream again. */
export function lacksWatch({ watches }: ShardState, roster: Roster): boolean {
  return wantedWatches(roster).some((wanted) => watchFor(wanted, watches)?.signature !== wanted.signature)
}

/** Brings the shard's watches up to date. Gives the streams that must be read from their start for a new one. */
export async function renewWatches({ roster, state, log, stored }: Workshop): Promise<string[]> {
  const pairs = wantedWatches(roster).map((wanted) => {
    const old = watchFor(wanted, state.watches)
    return { wanted, old, isNew: old?.signature !== wanted.signature }
  })
  const again = [...new Set(pairs.filter(({ isNew }) => isNew).map(({ wanted }) => wanted.stream))]
  const watches: Watch[] = []
  for (const {
    wanted: { published, ...watch },
    old,
    isNew,
  } of pairs) {
    const { stream } = watch
    const { origin } = await endOf(log, stream)
    const seen = furthest(
      origin,
      old?.seen,
      again.includes(stream) ? markOf(log, stream, stored.position) : undefined,
    )
    // What the old rules have had is history to the new ones. What came since is not.
    const liveFrom = furthest(origin, published, old?.liveFrom, old && isNew ? seen : undefined)
    const kept = isNew ? undefined : old
    watches.push({
      ...watch,
      liveFrom,
      generation: kept?.generation ?? ++state.generation,
      seen: kept ? seen : STREAM_START,
    })
  }
  const passed = new Map(state.passed)
  for (const stream of new Set([...passed.keys(), ...again])) {
    const reached = again.includes(stream) ? markOf(log, stream, stored.position) : undefined
    passed.set(stream, furthest((await endOf(log, stream)).origin, passed.get(stream), reached))
  }
  state.watches = watches
  state.passed = [...passed]
  return again
}

function watchFor(wanted: Wanted, watches: readonly Watch[]): Watch | undefined {
  return watches.find(
    ({ journey, stream, era }) =>
      journey === wanted.journey && stream === wanted.stream && era === wanted.era,
  )
}
