import { capturedStream, type StreamDefinition, type FieldType as StreamType } from '../../model/stream.ts'
import type { Field, FieldType } from '../records/fields.ts'

const STREAM_TYPES: Record<FieldType, StreamType> = {
  bit: 'boolean',
  tinyint: 'integer',
  smallint: 'integer',
  integer: 'integer',
  bigint: 'integer',
  real: 'decimal',
  float: 'decimal',
  double: 'decimal',
  number: 'decimal',
  money: 'decimal',
  date: 'date',
  time: 'string',
  timestamp: 'timestamp',
  char: 'string',
  varchar: 'string',
  lvarchar: 'string',
  binary: 'string',
  varbinary: 'string',
  lvarbinary: 'string',
  json: 'json',
  variant: 'json',
}

/** What the catalog knows of the stream onto which a table is forwarded. */
export function streamOf(name: string, key: readonly string[], fields: readonly Field[]): StreamDefinition {
  const types = new Map(fields.map((field) => [field.name, STREAM_TYPES[field.type]]))
  types.set('log', 'json')
  if (!types.has('topic')) types.set('topic', 'string')
  return { ...capturedStream(name), key, fields: types }
}
