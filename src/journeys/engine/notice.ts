import { encode } from '../../model/code.ts'
import { type Json, type JsonObject, type Path, valueAt } from '../../model/json.ts'
import type { Listener } from '../definition/journey.ts'
import { digestOf } from '../digest.ts'
import type { Medium } from '../topics.ts'

interface About {
  readonly journey: string
  /** The stream that it comes from, and when it reached that. */
  readonly stream: string
  readonly timeMs: number
}

interface AboutPerson extends About {
  readonly person: string
}

export interface Arrival extends AboutPerson {
  readonly kind: 'arrival'
  readonly audienceId: string
  readonly record: JsonObject
  /** The stream or the entry source. */
  readonly via: string
  readonly origin?: string
}

/** Of the record that a person follows. Without `record`, it is deleted. */
export interface Change extends AboutPerson {
  readonly kind: 'change'
  readonly origin: string
  readonly record?: JsonObject | undefined
}

export interface Reaction extends AboutPerson {
  readonly kind: 'response'
  readonly audienceId: string
  readonly medium: Medium
  readonly step: string
  readonly response: string
  readonly sendId?: string | undefined
  readonly detail?: string | undefined
  /** The message named the address, which is suppressed already if it is to be. */
  readonly isAddressed: boolean
}

/** It goes to every shard, as any may have people who listen for it. */
export interface Happening extends About {
  readonly kind: 'event'
  readonly term: string
  readonly values: readonly Json[]
  readonly lookBackMs: number
  /** The next notice is of the same record, for another of the journey's listeners. */
  readonly hasMore?: true
}

export interface Order extends AboutPerson {
  readonly kind: 'erasure' | 'discard'
  readonly run?: number | undefined
}

/** What a message means to a journey. */
export type Notice = Arrival | Change | Reaction | Happening | Order

/** Undefined if one is missing or null, which equals nothing. */
export function valuesAt(record: JsonObject, fields: readonly Path[]): Json[] | undefined {
  const values = fields.map((field) => valueAt(record, field) ?? null)
  return values.includes(null) ? undefined : values
}

export function termOf(journey: string, { id }: Listener, values: readonly Json[]): string {
  return digestOf(`${journey}\n${id}\n${values.map(encode).join('')}`)
}
