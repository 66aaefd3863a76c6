import { suggest } from '../model/suggest.ts'
import type { ProjectOperation } from '../project/features.ts'
import { inputFields, type JsonSchema } from '../project/input.ts'
import { HttpError } from './errors.ts'

export const PAGE_ITEMS = { default: 100, max: 10_000 } as const

const LIMIT: JsonSchema = {
  type: 'integer',
  minimum: 1,
  maximum: PAGE_ITEMS.max,
  default: PAGE_ITEMS.default,
  description: 'The most items on a page. A page may be shorter although more follow.',
}

const BOOLEANS = new Map([
  ['', true],
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
])

export type Parameters = ReadonlyMap<string, JsonSchema>

export function queryParameters(operation: ProjectOperation): Parameters {
  const fields = inputFields(operation)
  const parameters = new Map(operation.route.query?.map((name) => [name, fields[name] ?? {}]))
  return operation.kind === 'listing' ? parameters.set('limit', LIMIT) : parameters
}

/** The names in a path such as `/v1/views/{view}`. */
export function pathParameters(path: string): string[] {
  return path.match(/(?<=\{)\w+/g) ?? []
}

/** Turns the texts of a query into values. One that is unknown is refused, since ignoring it would mislead. */
export function readQuery(query: unknown, parameters: Parameters): Record<string, unknown> {
  const values: Record<string, unknown> = {}
  for (const [name, text] of Object.entries(query as Record<string, string | string[]>)) {
    const schema = parameters.get(name)
    if (parameters.size === 0) throw badParameter(name, 'is unknown. This route takes none.')
    if (!schema) throw badParameter(name, `is unknown. ${suggest(name, parameters.keys())}`)
    if (typeof text !== 'string') throw badParameter(name, 'is given more than once.')
    values[name] = readValue(name, text, schema)
  }
  return values
}

function readValue(name: string, text: string, { type, minimum = 0, maximum = 0 }: JsonSchema): unknown {
  if (type === 'boolean') {
    if (BOOLEANS.has(text.toLowerCase())) return BOOLEANS.get(text.toLowerCase())
    throw badParameter(name, 'must be true or false.')
  }
  if (type !== 'integer') return text
  if (/^\d+$/.test(text) && Number(text) >= minimum && Number(text) <= maximum) return Number(text)
  throw badParameter(name, `must be a whole number from ${minimum} to ${maximum}.`)
}

function badParameter(name: string, complaint: string): HttpError {
  return new HttpError(400, 'bad-parameter', `The parameter ${JSON.stringify(name)} ${complaint}`)
}
