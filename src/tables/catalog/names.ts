import type { Problem } from '../../model/problem.ts'
import { BUILT_IN_FIELDS, type InputService, ORIGIN_FIELDS } from '../records/fields.ts'
import { foldName } from './table.ts'

const NAME_BYTES_MAX = 64
const AUTOMATIC_PREFIX = 'mqtt_msg_'

/** These can be read beside the integration tables. */
export const REGISTERS = ['mqtt_topic', 'mqtt_client'] as const

/** Takes the messages of new topics, once the broker may make no more tables. */
export const OVERFLOW_TABLE = 'mqtt_overflow'

/** SQLite's other names for `id`. */
const ROW_ID_NAMES = ['rowid', 'oid', '_rowid_']

export function tableNameProblem(name: string): Problem | undefined {
  const folded = foldName(name)
  const isReserved = /^(_|sqlite_|pragma_)/.test(folded) || REGISTERS.some((register) => register === folded)
  if (!isReserved) return spellingProblem(name, 'table')
  const fix = `Choose a name that is not ${REGISTERS.join(' or ')}, and does not begin with "_", "sqlite_" or "pragma_".`
  return { code: 'bad-name', cause: `the table name ${JSON.stringify(name)} is reserved.`, fix }
}

export function fieldNameProblem(name: string, services: readonly InputService[]): Problem | undefined {
  const folded = foldName(name)
  const prefix = services.find((service) => folded.startsWith(service.prefix))?.prefix
  const taken = [...BUILT_IN_FIELDS, ...ORIGIN_FIELDS].map((field) => field.name).concat(ROW_ID_NAMES)
  if (prefix === undefined && !taken.includes(folded)) return spellingProblem(name, 'field')
  const cause = prefix
    ? `the field name ${JSON.stringify(name)} begins with "${prefix}", which an input service has taken.`
    : `the field name ${JSON.stringify(name)} belongs to a built-in field.`
  return { code: 'bad-name', cause, fix: 'Choose another name.' }
}

/** A table's name, made of any text. */
export function nameAfter(prefix: string, text: string): string {
  return (prefix + text.toLowerCase().replace(/[^a-z0-9]/g, '_')).slice(0, NAME_BYTES_MAX)
}

/** FairCom's name for a topic's own table, with a number if another topic has that. */
export function automaticName(topic: string, isTaken: (name: string) => boolean): string {
  const stem = nameAfter(AUTOMATIC_PREFIX, topic)
  for (let count = 1; ; count++) {
    const suffix = count === 1 ? '' : `_${count}`
    const name = stem.slice(0, NAME_BYTES_MAX - suffix.length) + suffix
    if (!isTaken(name)) return name
  }
}

function spellingProblem(name: string, kind: string): Problem | undefined {
  const isSound = name !== '' && name === name.trim() && !/[\p{Cc}\p{Cs}]/u.test(name)
  if (isSound && Buffer.byteLength(name) <= NAME_BYTES_MAX) return undefined
  return {
    code: 'bad-name',
    cause: `${JSON.stringify(name.slice(0, 2 * NAME_BYTES_MAX))} cannot name a ${kind}.`,
    fix: `Use 1 to ${NAME_BYTES_MAX} bytes, with no control character, and no space at either end.`,
  }
}
