// The event that describes a table before the rows of each statement.

import type { Kind } from '../columns.ts'
import { undecodable } from '../failures.ts'
import { type Named, qualified } from '../sql.ts'
import { Bytes } from './bytes.ts'

/** From `enum_field_types` of both servers. */
export const TYPE = {
  tiny: 1,
  short: 2,
  long: 3,
  float: 4,
  double: 5,
  longLong: 8,
  int24: 9,
  date: 10,
  year: 13,
  varchar: 15,
  bit: 16,
  timestamp: 17,
  datetime: 18,
  time: 19,
  compressedBlob: 140,
  compressedVarchar: 141,
  vector: 242,
  json: 245,
  decimal: 246,
  enum: 247,
  set: 248,
  blob: 252,
  char: 254,
  geometry: 255,
} as const

const STRINGS: Kind[] = ['text', 'binary', 'json', 'opaque']

/** For each type, the length of its parameters in the event, and the kinds of column that are logged as it. */
const TYPES = new Map<number, [number, Kind[]]>([
  [TYPE.tiny, [0, ['integer']]],
  [TYPE.short, [0, ['integer']]],
  [TYPE.int24, [0, ['integer']]],
  [TYPE.long, [0, ['integer']]],
  [TYPE.longLong, [0, ['integer']]],
  [TYPE.year, [0, ['year']]],
  [TYPE.bit, [2, ['bit']]],
  [TYPE.decimal, [2, ['decimal']]],
  [TYPE.float, [1, ['float']]],
  [TYPE.double, [1, ['double']]],
  [TYPE.date, [0, ['date']]],
  [TYPE.timestamp, [1, ['instant']]],
  [TYPE.datetime, [1, ['instant']]],
  [TYPE.time, [1, ['time']]],
  [TYPE.char, [2, ['text', 'binary', 'uuid', 'inet4', 'inet6']]],
  [TYPE.varchar, [2, STRINGS]],
  [TYPE.compressedVarchar, [2, STRINGS]],
  [TYPE.blob, [1, STRINGS]],
  [TYPE.compressedBlob, [1, STRINGS]],
  [TYPE.enum, [2, ['enum']]],
  [TYPE.set, [2, ['set']]],
  [TYPE.json, [1, ['json']]],
  [TYPE.geometry, [1, ['opaque']]],
  [TYPE.vector, [1, ['opaque']]],
])

const SIGNED: Kind[] = ['integer', 'year', 'decimal', 'float', 'double']

/** The fields of the optional metadata. */
const FIELD = {
  signs: 1,
  charset: 2,
  charsets: 3,
  names: 4,
  set: 5,
  enum: 6,
  labelCharset: 10,
  labelCharsets: 11,
}

export interface LoggedColumn {
  readonly type: number
  /** Its parameters as one number: a length, a count of digits, or two of those with the first in the low byte. */
  readonly parameter: number
  /** The first is the usual one. */
  readonly kinds: readonly Kind[]
  /** This and the rest are all there only with `binlog_row_metadata = FULL`. */
  name?: string
  isUnsigned?: boolean
  collation?: number
  labels?: Buffer[]
}

export interface TableMap extends Named {
  readonly id: number
  /** For `columnsOfMap`. */
  readonly description: Buffer
}

export function readTableMap(body: Buffer): TableMap {
  const bytes = new Bytes(body)
  const id = bytes.uint(6)
  bytes.skip(2)
  const schema = bytes.text(bytes.uint(1))
  bytes.skip(1)
  const name = bytes.text(bytes.uint(1))
  bytes.skip(1)
  return { id, schema, name, description: bytes.rest() }
}

export function columnsOfMap(map: TableMap, isMariaDb: boolean): LoggedColumn[] {
  const bytes = new Bytes(map.description)
  const types = bytes.take(bytes.packed())
  const parameters = new Bytes(bytes.take(bytes.packed()))
  const columns = Array.from(types, (type) => {
    const [length] = TYPES.get(type) ?? []
    if (length === undefined) throw undecodable(`a column of type ${type} in ${qualified(map)}`)
    return columnOf(type, length === 0 ? 0 : parameters.uint(length))
  })
  bytes.skip(Math.ceil(columns.length / 8))
  while (bytes.hasMore) {
    const field = bytes.uint(1)
    addMetadata(columns, field, new Bytes(bytes.take(bytes.packed())), isMariaDb)
  }
  return columns
}

/** ENUM and SET are logged as CHAR, with their true type in a byte that also holds the top of a CHAR's length. */
function columnOf(logged: number, given: number): LoggedColumn {
  const type = logged === TYPE.char ? (given & 0xff) | 0x30 : logged
  const parameter = logged === TYPE.char ? (given >> 8) | ((~given & 0x30) << 4) : given
  return { type, parameter, kinds: TYPES.get(type)?.[1] ?? [] }
}

/** Each field is a list over those columns to which it applies. */
function addMetadata(columns: LoggedColumn[], field: number, bytes: Bytes, isMariaDb: boolean): void {
  const ofKind = (...kinds: Kind[]) => columns.filter((column) => kinds.includes(column.kinds[0] as Kind))
  const strings = columns.filter(
    ({ type, kinds }) => kinds[0] === 'text' || type === TYPE.vector || (isMariaDb && type === TYPE.geometry),
  )
  const collated = field < FIELD.labelCharset ? strings : ofKind('enum', 'set')
  switch (field) {
    case FIELD.signs:
      for (const [at, column] of ofKind(...SIGNED).entries()) {
        column.isUnsigned = ((bytes.buffer[at >> 3] ?? 0) & (0x80 >> (at & 7))) !== 0
      }
      return
    case FIELD.charset:
    case FIELD.labelCharset: {
      const usual = bytes.packed()
      const others = new Map<number, number>()
      while (bytes.hasMore) others.set(bytes.packed(), bytes.packed())
      for (const [at, column] of collated.entries()) column.collation = others.get(at) ?? usual
      return
    }
    case FIELD.charsets:
    case FIELD.labelCharsets:
      for (const column of collated) column.collation = bytes.packed()
      return
    case FIELD.names:
      for (const column of columns) column.name = bytes.text(bytes.packed())
      return
    case FIELD.set:
    case FIELD.enum:
      for (const column of ofKind(field === FIELD.set ? 'set' : 'enum')) {
        column.labels = Array.from({ length: bytes.packed() }, () => bytes.take(bytes.packed()))
      }
  }
}
