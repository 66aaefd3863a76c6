import { type Draft, type Feature, type Givens, idleDraft } from '../runtime/feature.ts'
import type { EngineSettings } from './engine-settings.ts'
import { Journeys } from './journeys.ts'
import { journeysSettings } from './settings.ts'
import type { Setup } from './setup.ts'

export const feature: Feature<typeof journeysSettings, Journeys> = {
  settings: journeysSettings,
  async draft(settings, report, sections): Promise<Draft<Journeys>> {
    const engine = sections.journeyEngine as EngineSettings
    const { publicUrl } = sections.server as { publicUrl?: string }
    const declared = new Map(Object.entries(settings ?? {}))
    const setupOf = (givens: Givens): Setup => {
      const secrets = givens.secretsOf('journeys')
      return { ...givens, engine, declared, secrets, publicUrl }
    }
    if (!settings) return idleDraft((runtime, givens) => new Journeys(setupOf(givens), runtime, undefined))
    const [{ planOf }, { wiringsOf }] = await Promise.all([import('./plan.ts'), import('./wiring.ts')])
    const isShared = (sections.store as { type: string }).type !== 'embedded'
    return { ...wiringsOf(declared, engine, isShared), plan: (givens) => planOf(setupOf(givens), report) }
  },
}
