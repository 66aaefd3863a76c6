// From the text that the server prints, under the settings of session.ts, to JSON and back.

import { compact } from '../../model/json-text.ts'
import type { FieldType } from '../../model/stream.ts'
import { stringText } from '../capture/string-text.ts'

export interface ValueType {
  readonly field: FieldType
  toJson(text: string): string
  /** Text that the server reads as the same value. */
  fromJson(json: string): string
}

const TIME = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?(?:\+00)?$/
const FRACTION_AT = '2026-03-04 09:30:00.'.length

function scalarText(json: string): string {
  return json.startsWith('"') ? JSON.parse(json) : json
}

function numberJson(text: string): string {
  // NaN, Infinity and -Infinity end in a letter.
  return text.charAt(text.length - 1) > '9' ? `"${text}"` : text
}

function dateJson(text: string): string {
  return `"${text.replace('infinity', 'Infinity')}"`
}

function timeJson(text: string): string {
  if (!TIME.test(text)) return dateJson(text)
  const fraction = text.slice(FRACTION_AT, text.endsWith('+00') ? -3 : undefined)
  return `"${text.slice(0, 10)}T${text.slice(11, FRACTION_AT - 1)}.${fraction.padEnd(6, '0')}Z"`
}

function scalar(field: FieldType, toJson: ValueType['toJson']): ValueType {
  return { field, toJson, fromJson: scalarText }
}

export const TEXT = scalar('string', stringText)
export const INTEGER = scalar('integer', (text) => text)
export const DECIMAL = scalar('decimal', numberJson)
export const BOOLEAN = scalar('boolean', (text) => (text === 't' ? 'true' : 'false'))
export const TIMESTAMP = scalar('timestamp', timeJson)
export const DATE = scalar('date', dateJson)
const MONEY = scalar('decimal', (text) => text.replace(/[$,]/g, ''))
const JSON_VALUE: ValueType = { field: 'json', toJson: compact, fromJson: (json) => json }
const BINARY: ValueType = {
  field: 'string',
  toJson: (text) => `"${Buffer.from(text.slice(2), 'hex').toString('base64')}"`,
  fromJson: (json) => `\\x${Buffer.from(scalarText(json), 'base64').toString('hex')}`,
}

/** By their names in pg_catalog. Every other type is `TEXT`. */
export const BUILT_IN: ReadonlyMap<string, ValueType> = new Map([
  ['int2', INTEGER],
  ['int4', INTEGER],
  ['int8', INTEGER],
  ['oid', INTEGER],
  ['numeric', DECIMAL],
  ['float4', DECIMAL],
  ['float8', DECIMAL],
  ['money', MONEY],
  ['bool', BOOLEAN],
  ['timestamp', TIMESTAMP],
  ['timestamptz', TIMESTAMP],
  ['date', DATE],
  ['json', JSON_VALUE],
  ['jsonb', JSON_VALUE],
  ['bytea', BINARY],
])
