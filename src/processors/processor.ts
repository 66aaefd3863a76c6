import type { Limits } from '../model/limits.ts'
import type { StreamDefinition } from '../model/stream.ts'
import type { SandboxLimits } from '../sandbox/contract.ts'
import type { PlannedCache } from './caches/cache.ts'
import type { ScriptFile } from './script-file.ts'
import type { ProcessorSettings } from './settings.ts'
import type { PlannedSteps } from './steps/contract.ts'

/** A processor whose settings have been checked. */
export interface Processor {
  readonly name: string
  readonly settings: ProcessorSettings
  readonly input: StreamDefinition
  /** The first is the default. */
  readonly outputs: readonly [StreamDefinition, ...StreamDefinition[]]
  readonly steps: PlannedSteps
  readonly script: ScriptFile | undefined
  readonly caches: ReadonlyMap<string, PlannedCache | 'durable'>
  readonly limits: Limits
  readonly sandboxLimits: SandboxLimits
  /** Its topics are other programs', whose keys and payloads may be any text. */
  readonly isForeign: boolean
}

export function isStateful({ caches }: Processor): boolean {
  return [...caches.values()].includes('durable')
}

/** Whether its script can be noticed outside, which must not happen for input that a crash could still take back. */
export function reachesOut({ settings }: Processor): boolean {
  return Object.values(settings.caches).some(({ type }) => type !== 'durable' && type !== 'view')
}
