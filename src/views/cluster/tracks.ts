import type { Effects } from '../../runtime/stage.ts'
import type { Shard } from '../../storage/log.ts'
import { Backlog } from '../engine/backlog.ts'
import type { Records } from '../engine/records.ts'
import { FRESH_TRAIL_MAX, LANES, type Lane, type SavedTrail, Trail } from '../engine/trail.ts'
import { walkUp } from '../engine/walk.ts'
import type { Tables } from '../stored/tables.ts'
import type { View } from '../view.ts'
import { LinkTrail } from './link-trail.ts'
import type { ShardState } from './shard-state.ts'
import { PURPOSES, type Purpose, Updates } from './updates.ts'

/** A shard's work of one purpose and lane. */
export interface Track {
  readonly purpose: Purpose
  readonly lane: Lane
  /** Leads to records of any shard, which are sent as updates. */
  readonly fresh: Trail
  /** Its walks are sent on like the fresh ones. Its documents came as updates, and are this shard's own. */
  readonly backlog: Backlog
}

export class Tracks {
  readonly updates: Updates
  readonly #view: View
  readonly #all: readonly Track[]
  #turn = 0

  private constructor(view: View, all: readonly Track[], updates: Updates) {
    this.#view = view
    this.#all = all
    this.updates = updates
  }

  static async open(view: View, tables: Tables, shard: Shard, state: ShardState): Promise<Tracks> {
    const kinds = LANES.flatMap((lane) => PURPOSES.map((purpose) => ({ purpose, lane })))
    const all = kinds.map(async (kind, number) => ({
      ...kind,
      fresh: trailFor(view, kind.purpose, state.fresh?.[number]),
      backlog: await Backlog.open(view, tables.work, `${shard.index}/${number}`),
    }))
    return new Tracks(view, await Promise.all(all), new Updates(view, state.generation))
  }

  of(purpose: Purpose, lane: Lane): Track {
    return this.#all[lane * PURPOSES.length + PURPOSES.indexOf(purpose)] as Track
  }

  get hasFresh(): boolean {
    return this.#all.some(({ fresh }) => fresh.size > 0)
  }

  get hasBacklog(): boolean {
    return this.#all.some(({ backlog }) => backlog.mayHaveWork)
  }

  save(): SavedTrail[] | undefined {
    return this.hasFresh ? this.#all.map(({ fresh }) => fresh.save()) : undefined
  }

  /** Empties the fresh trails. What is not quickly walked, or all while `loading`, goes to the backlog. */
  async sendFresh(records: Records, loading: boolean, effects: Effects): Promise<void> {
    const isShort = ({ fresh }: Track): boolean => !loading && fresh.size <= FRESH_TRAIL_MAX
    await Promise.all(this.#all.filter(isShort).map(({ fresh }) => walkUp(fresh, records)))
    for (const track of this.#all) {
      track.backlog.takeWalks(track.fresh, effects.writes)
      this.send(track, track.fresh.documents, !isShort(track), effects)
      track.fresh.documents.clear()
    }
  }

  /** Live work goes before backfill, and the purposes of a lane take turns. */
  nextBacklog(): Track | undefined {
    const waiting = this.#all.filter(({ backlog }) => backlog.mayHaveWork)
    const ofLane = waiting.filter(({ lane }) => lane === waiting[0]?.lane)
    return ofLane[this.#turn++ % ofLane.length]
  }

  /** Does a slice of a backlog's walks. False at the end of a round. */
  async stepWalks(track: Track, records: Records, effects: Effects): Promise<boolean> {
    const trail = trailFor(this.#view, track.purpose)
    const walked = await track.backlog.stepWalks(trail, records, effects.writes)
    this.send(track, trail.documents, true, effects)
    return walked
  }

  send({ purpose, lane }: Track, targets: Iterable<string>, bulk: boolean, effects: Effects): void {
    for (const target of targets) effects.messages.push(this.updates.write({ target, purpose, lane, bulk }))
  }
}

function trailFor(view: View, purpose: Purpose, saved?: SavedTrail): Trail {
  return purpose === 'link' ? new LinkTrail(view, saved) : new Trail(view, saved)
}
