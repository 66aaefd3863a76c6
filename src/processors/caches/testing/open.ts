import { onTestFinished } from 'vitest'
import { systemClock } from '../../../model/clock.ts'
import { limitsSettings } from '../../../model/limits.ts'
import type { Finding } from '../../../model/problem.ts'
import type { Cache, CacheSurroundings, PlannedCache } from '../cache.ts'
import { planCache } from '../plan.ts'
import { cachesSettings } from '../settings.ts'

/** Plans a cache from its settings as a user would write them. */
export function planned(written: object, givens: object = {}) {
  const findings: Finding[] = []
  const all = { connections: new Map(), views: new Map(), limits: limitsSettings.parse({}), ...givens }
  const settings = cachesSettings.parse({ it: written }).it as Parameters<typeof planCache>[0]
  return { plan: planCache(settings, all, (finding) => findings.push(finding)), findings }
}

/** It is closed when the test ends. */
export async function opened(plan: PlannedCache | undefined, surroundings: Partial<CacheSurroundings> = {}) {
  const all = { clock: systemClock, stopping: new AbortController().signal, ...surroundings }
  const cache = (await plan?.open(all as CacheSurroundings)) as Required<Cache>
  onTestFinished(() => cache.close?.())
  return cache
}

export function outage(code: string): object {
  return { kind: 'unavailable', problems: [{ code }] }
}
