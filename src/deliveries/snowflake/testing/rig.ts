import { tmpdir } from 'node:os'
import { expect, onTestFinished } from 'vitest'
import type { SnowflakeSettings } from '../../../connections/snowflake/settings.ts'
import { type Clock, systemClock } from '../../../model/clock.ts'
import type { JsonObject } from '../../../model/json.ts'
import { HastyClock } from '../../http/testing/hasty-clock.ts'
import { parcelOf, rowOf, type TargetDraft, targetOf } from '../../testing/rows.ts'
import { openDestination } from '../destination.ts'
import { openSiteOn } from './site.ts'

export const TRACK = 'live.0'

interface Options {
  readonly settings?: Partial<SnowflakeSettings>
  readonly folder?: string
  readonly clock?: Clock
}

/** A double of a test's own with the table `orders`, and destinations for it. */
export async function newRig(draft: TargetDraft = {}) {
  const clock = new HastyClock()
  const site = await openSiteOn(clock)
  onTestFinished(() => site.remove())
  const target = targetOf({ table: 'orders', method: 'insert', ...draft })

  /** It tells the time as the double does, but its waits are real unless it is given the rig's clock. */
  const open = (options: Options = {}) => {
    const patient = {
      nowMs: () => clock.nowMs(),
      monotonicMs: () => clock.monotonicMs(),
      after: systemClock.after,
    }
    const settings = { ...site.settings, ...options.settings }
    const connection = { name: 'snow', settings, folder: options.folder ?? tmpdir() }
    const destination = openDestination(connection, target, options.clock ?? patient)
    onTestFinished(() => destination.close())
    const { mark, settle } = destination as Required<typeof destination>
    return {
      destination,
      mark: () => mark.call(destination, TRACK),
      settle: () => settle.call(destination, TRACK),
      write(from: string | undefined, to: string, ...records: JsonObject[]) {
        const rows = records.map((record) => rowOf(target, 'put', record))
        return destination.write(parcelOf(rows, { advance: { track: TRACK, from, to } }))
      },
    }
  }
  const ids = async () => (await site.rows(target.table)).map(({ id }) => id)
  return { site, double: site.double, clock, target, open, ids }
}

/** Matches an `Outage` of a group whose cause holds these words. */
export function outage(group: 'Connectivity' | 'Schema', words: string) {
  return { problems: [{ code: group, cause: expect.stringContaining(words) }] }
}
