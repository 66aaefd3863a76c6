import type { Retention } from '../catalog/table.ts'

const MS_PER_UNIT = { second: 1000, minute: 60_000, hour: 3_600_000, day: 86_400_000, week: 604_800_000 }
const MONTHS_PER_UNIT = { month: 1, year: 12 }
/** Weeks begin on a Monday, and 1970 began on a Thursday. */
const FIRST_MONDAY_MS = 4 * MS_PER_UNIT.day

/** The records from before this time have expired. It moves a whole unit at a time, in UTC. */
export function cutoffOf({ period, unit }: Exclude<Retention, 'forever'>, nowMs: number): string {
  return new Date(Math.max(0, cutoffMs(period, unit, nowMs) || 0)).toISOString()
}

function cutoffMs(period: number, unit: Exclude<Retention, 'forever'>['unit'], nowMs: number): number {
  if (unit !== 'month' && unit !== 'year') {
    const unitMs = MS_PER_UNIT[unit]
    return FIRST_MONDAY_MS + (Math.floor((nowMs - FIRST_MONDAY_MS) / unitMs) - period) * unitMs
  }
  const now = new Date(nowMs)
  const month = unit === 'year' ? 0 : now.getUTCMonth()
  return Date.UTC(now.getUTCFullYear(), month - period * MONTHS_PER_UNIT[unit])
}
