import type { Problem } from '../../model/problem.ts'

/** Well below SQLite's 2,000 columns, which leaves room for input services. */
const FIELDS_MAX = 1000

/** FairCom's types, each with the SQLite type whose affinity leaves its values unchanged. */
const SQL_TYPES = {
  bit: 'INTEGER',
  tinyint: 'INTEGER',
  smallint: 'INTEGER',
  integer: 'INTEGER',
  bigint: 'INTEGER',
  real: 'REAL',
  float: 'REAL',
  double: 'REAL',
  number: '',
  money: '',
  date: 'TEXT',
  time: 'TEXT',
  timestamp: 'TEXT',
  char: 'TEXT',
  varchar: 'TEXT',
  lvarchar: 'TEXT',
  binary: 'BLOB',
  varbinary: 'BLOB',
  lvarbinary: 'BLOB',
  json: 'TEXT',
  variant: '',
} as const

export type FieldType = keyof typeof SQL_TYPES
export const FIELD_TYPES = Object.keys(SQL_TYPES) as [FieldType, ...FieldType[]]

export interface FieldSpec {
  readonly name: string
  readonly type: FieldType
  /** The most bytes of a text or binary value. */
  readonly length?: number | undefined
  /** Without it, true. */
  readonly nullable?: boolean | undefined
  readonly indexed?: boolean | undefined
}

/** Who gives a field its values: the table itself, an input service, `jsonToDifferentTableFields`, or writers and steps. */
export type Owner = 'table' | 'service' | 'origin' | 'user'

export interface Field extends FieldSpec {
  readonly owner: Owner
}

/** Something that takes in records, and has fields of its own on every table. */
export interface InputService {
  /** Begins the name of each of its fields, and of no other. */
  readonly prefix: string
  readonly fields: readonly FieldSpec[]
}

export const PAYLOAD = 'source_payload'

export const BUILT_IN_FIELDS = ownedBy('table', [
  { name: 'id', type: 'bigint', nullable: false, indexed: true },
  { name: 'changeid', type: 'bigint' },
  { name: 'create_ts', type: 'timestamp', nullable: false, indexed: true },
  { name: PAYLOAD, type: 'variant' },
  { name: 'metadata', type: 'json', indexed: true },
  { name: 'debug', type: 'json' },
  { name: 'error', type: 'bit', nullable: false },
  { name: 'log', type: 'lvarchar' },
])

/** On a table into which a step of another table inserts. */
export const ORIGIN_FIELDS = ownedBy('origin', [
  { name: 'source_database', type: 'varchar', length: 64 },
  { name: 'source_owner', type: 'varchar', length: 64 },
  { name: 'source_table', type: 'varchar', length: 64 },
  { name: 'source_id', type: 'bigint' },
])

/** All tables are in one database and have one owner. These are FairCom's names for them. */
export const DATABASE_NAME = 'faircom'
export const OWNER_NAME = 'admin'

export function ownedBy(owner: Owner, specs: readonly FieldSpec[]): readonly Field[] {
  return specs.map((spec) => ({ ...spec, owner }))
}

export function sqlTypeOf({ type }: FieldSpec): string {
  return SQL_TYPES[type]
}

/** Whether it may have a length. */
export function isSized({ type }: FieldSpec): boolean {
  return /char$|binary$/.test(type) || type === 'json' || type === 'variant'
}

/** Whether an insert may set it. */
export function isWritable({ name, owner }: Field): boolean {
  return owner === 'user' || name === PAYLOAD || name === 'metadata'
}

/** Whether steps may change it, and so a rerun. */
export function isDerivable({ name, owner }: Field): boolean {
  return owner === 'user' || (owner === 'table' && ['metadata', 'debug', 'error', 'log'].includes(name))
}

/** Only a user's field can be one too many. */
export function widthProblem(table: string, fields: readonly Field[]): Problem | undefined {
  if (fields.findLastIndex(({ owner }) => owner === 'user') < FIELDS_MAX) return undefined
  const cause = `table "${table}" would have more than ${FIELDS_MAX} fields, with the built-in ones.`
  return { code: 'too-many-fields', cause, fix: 'Keep the rest in a json field.' }
}

/** Such as `varchar(64)`. */
export function typeText({ type, length }: FieldSpec): string {
  return length === undefined ? type : `${type}(${length})`
}
