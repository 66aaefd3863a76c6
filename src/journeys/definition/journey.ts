// A journey as the engine runs it.

import type { JsonObject, Path } from '../../model/json.ts'
import type { Composer, Content } from '../content/content.ts'
import type { DataDefinition } from '../imports/definition.ts'
import type { LookupSettings, StepSettings } from '../settings.ts'
import type { DateDelay, Window } from '../time/time.ts'
import type { Definition } from './variables.ts'

export interface Test {
  readonly holds: (record: JsonObject) => boolean
  /** The filter as a sentence. */
  readonly text: string
}

interface EntryRules {
  /** Of the record as it arrives from a stream, or as it is mapped from a source. */
  readonly where: Test
  /** Throws a `Refusal`. */
  readonly map: (record: JsonObject) => JsonObject
}

export interface StreamEntry extends EntryRules {
  readonly stream: string
  readonly takesHistory: boolean
}

/** Every journey has one whose code is the journey's name. */
export interface SourceEntry extends EntryRules {
  readonly source: string
  /** As it is written. */
  readonly folder?: string | undefined
}

/** Picks the events of a stream that concern a person. */
export interface Listener {
  /** The same for all, in any version, that pick the same events by the same fields. */
  readonly id: string
  readonly stream: string
  readonly where: Test
  readonly eventFields: readonly Path[]
  readonly personFields: readonly Path[]
  readonly lookBackMs: number
}

/** Undefined is the end. */
export type Next = string | undefined

interface StepBase {
  readonly name: string
  readonly settings: StepSettings
  readonly next: Next
  readonly otherwise: Next
}

export interface SendStep extends StepBase {
  readonly kind: 'send'
  readonly medium: Content['kind']
  readonly connection: string
  readonly compose: Composer
  readonly window: Window | undefined
  readonly retryForMs: number
  readonly resendsInDoubt: boolean
}

export interface EmitStep extends StepBase {
  readonly kind: 'emit'
  readonly stream: string
  readonly fields: readonly (readonly [name: string, from: Path])[] | undefined
}

export interface DelayStep extends StepBase {
  readonly kind: 'delay'
  /** Milliseconds, or what finds the date. */
  readonly length: number | DateDelay
}

export interface SplitStep extends StepBase {
  readonly kind: 'split'
  readonly branches: readonly { readonly where: Test; readonly next: Next }[]
  readonly lookups: readonly (readonly [name: string, lookup: LookupSettings])[]
}

export interface EngagementStep extends StepBase {
  readonly kind: 'engagement'
  readonly step: string
  readonly response: string
  readonly timeoutMs: number
}

export interface WaitStep extends StepBase {
  readonly kind: 'wait'
  readonly listener: Listener
  readonly timeoutMs: number | undefined
}

export interface RandomStep extends StepBase {
  readonly kind: 'random'
  readonly branches: readonly { readonly weight: number; readonly next: Next }[]
}

export type Step = SendStep | EmitStep | DelayStep | SplitStep | EngagementStep | WaitStep | RandomStep

export type Goal = { readonly withinMs: number } & (
  | { readonly listener: Listener }
  | { readonly step: string; readonly response: string }
)

export interface Audience {
  /** Empty where the key of a stream's record says who it is. */
  readonly idFields: readonly Path[]
  readonly duplicates: 'discard' | 'update' | 'allow'
  /** Infinite for never. */
  readonly reentryMs: number
  readonly data: DataDefinition
  readonly timeZoneField: Path | undefined
}

export interface Journey extends Definition {
  readonly name: string
  readonly streamEntries: readonly StreamEntry[]
  readonly sourceEntries: readonly SourceEntry[]
  readonly audience: Audience
  readonly timeZone: string
  /** From one message to the next. 0 for no limit. */
  readonly intervalMs: number
  readonly exits: readonly Test[]
  readonly goals: readonly Goal[]
  /** Infinite where there is none. */
  readonly completeCount: number
  readonly completeAtMs: number
  readonly start: string
  readonly steps: ReadonlyMap<string, Step>
}
