import type { Secret } from '../connections/environment.ts'
import type { Givens } from '../runtime/feature.ts'
import type { EngineSettings } from './engine-settings.ts'
import type { JourneySettings } from './settings.ts'

/** What the project gives its journeys. */
export interface Setup extends Givens {
  readonly engine: EngineSettings
  /** The journeys of the project file. What is at work is in the `Roster`. */
  readonly declared: ReadonlyMap<string, JourneySettings>
  /** The variables that they use. */
  readonly secrets: readonly Secret[]
  readonly publicUrl: string | undefined
}
