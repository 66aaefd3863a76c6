import { z } from 'zod'
import { DEFAULT_RETENTION, RETENTION_UNITS, type Retention } from '../../tables/catalog/table.ts'
import { choice } from './params.ts'

const PLURALS = Object.fromEntries(RETENTION_UNITS.map((unit) => [unit, [`${unit}s`]]))

export const retentionFields = {
  retentionPolicy: choice(['autoPurge', 'neverPurge']).optional(),
  retentionPeriod: z.int().min(1).max(100_000).optional(),
  retentionUnit: choice([...RETENTION_UNITS, 'forever'], PLURALS).optional(),
}

type Settings = z.output<z.ZodObject<typeof retentionFields>>

/** What is left out stays as it is now. Undefined if all is left out. */
export function retentionOf(settings: Settings, now: Retention = DEFAULT_RETENTION): Retention | undefined {
  const { retentionPolicy: policy, retentionPeriod: period, retentionUnit: unit } = settings
  if (policy === 'neverPurge' || unit === 'forever') return 'forever'
  if ((policy ?? period ?? unit) === undefined) return undefined
  const base = (now === 'forever' ? DEFAULT_RETENTION : now) as Exclude<Retention, 'forever'>
  return { period: period ?? base.period, unit: unit ?? base.unit }
}

export function describeRetention(retention: Retention): Settings {
  if (retention === 'forever') return { retentionPolicy: 'neverPurge' }
  return { retentionPolicy: 'autoPurge', retentionPeriod: retention.period, retentionUnit: retention.unit }
}
