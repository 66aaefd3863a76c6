// Which field goes to which column.

import { parsePath } from '../filter/where.ts'
import type { Path } from '../model/json.ts'
import { type Report, reportUnder } from '../model/problem.ts'
import type { FieldType, StreamDefinition } from '../model/stream.ts'
import type { Mapping } from './delivery.ts'
import type { Target } from './destination.ts'

const SUPPLIED_VARIATION = '_variation'
const SUPPLIED_FLAG = '_deleted'

/** The listed columns, and one for each of the stream's variation and flags that they leave out. */
export function mappingsOf(
  columns: Record<string, string>,
  stream: StreamDefinition,
  report: Report,
): Mapping[] {
  const mappings = Object.entries(columns).map(([column, dotted]) => ({
    column,
    path: parsePath(dotted, reportUnder(report, 'columns', column)),
  }))
  for (const path of [stream.variation, stream.deleted, stream.archived]) {
    if (path && !mappingAt(mappings, path)) mappings.push({ column: path.join('_'), path })
  }
  return mappings
}

export function columnOf(mappings: readonly Mapping[], path: Path): string {
  return mappingAt(mappings, path)?.column ?? path.join('_')
}

/** The part of a target that follows from the stream and the mappings. */
export function columnsOf(
  stream: StreamDefinition,
  mappings: readonly Mapping[],
  takesAll: boolean,
): Pick<Target, 'key' | 'variation' | 'deleted' | 'supplied' | 'types'> {
  const key = stream.key.map((field) => columnOf(mappings, [field]))
  const types = new Map<string, FieldType>(takesAll ? stream.fields : [])
  const keyMappings = stream.key.map((field, at) => ({ column: key[at] as string, path: [field] }))
  for (const { column, path } of [...keyMappings, ...mappings]) {
    const type = stream.fields.get(path.join('.'))
    if (type) types.set(column, type)
  }
  const supplied = new Map<string, FieldType>()
  if (!stream.variation) supplied.set(SUPPLIED_VARIATION, 'integer')
  if (!stream.deleted) supplied.set(SUPPLIED_FLAG, 'boolean')
  return {
    key,
    variation: stream.variation ? columnOf(mappings, stream.variation) : SUPPLIED_VARIATION,
    deleted: stream.deleted ? columnOf(mappings, stream.deleted) : SUPPLIED_FLAG,
    supplied: [...supplied.keys()],
    types: new Map([...types, ...supplied]),
  }
}

/** A column that two different things would fill, if there is one. */
export function contestedColumn(
  mappings: readonly Mapping[],
  keyFields: readonly string[],
  supplied: readonly string[],
): string | undefined {
  const unmapped = keyFields.filter((field) => !mappingAt(mappings, [field]))
  const seen = new Set<string>()
  return [...mappings.map(({ column }) => column), ...unmapped, ...supplied].find(
    (name) => seen.size === seen.add(name).size,
  )
}

function mappingAt(mappings: readonly Mapping[], wanted: Path): Mapping | undefined {
  return mappings.find(({ path }) => path.join('.') === wanted.join('.'))
}
