// A definition as text, from which it can be planned again when the project file no longer has it.

import { isObject, type Json, parseJson, stringifyJson } from '../../model/json.ts'
import type { FieldType, StreamDefinition } from '../../model/stream.ts'
import type { ViewSettings } from '../definition/settings.ts'

export interface Definition {
  readonly settings: ViewSettings
  /** Those that it reads. */
  readonly streams: readonly StreamDefinition[]
}

type Rewrite = (text: string) => string

interface Stored {
  readonly settings: Json
  readonly streams: (Omit<StreamDefinition, 'fields'> & { fields: [string, FieldType][] })[]
}

/** `conceal` puts variables' names in place of their values. */
export function writeDefinition({ settings, streams }: Definition, conceal: Rewrite): string {
  return stringifyJson({
    settings: withTexts(parseJson(stringifyJson(settings)), conceal),
    streams: streams.map((stream) => ({ ...stream, fields: [...stream.fields] })),
  })
}

export function readDefinition(text: string, reveal: Rewrite): Definition {
  const { settings, streams } = parseJson(text) as unknown as Stored
  return {
    settings: withTexts(settings, reveal) as unknown as ViewSettings,
    streams: streams.map((stream) => ({ ...stream, fields: new Map(stream.fields) })),
  }
}

function withTexts(value: Json, rewrite: Rewrite): Json {
  if (typeof value === 'string') return rewrite(value)
  if (Array.isArray(value)) return value.map((item) => withTexts(item, rewrite))
  if (!isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, withTexts(field, rewrite)]))
}
