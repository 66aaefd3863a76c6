import { excerptOf } from '../../formats/unreadable.ts'
import type { Limits } from '../../model/limits.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import type { Effects } from '../../runtime/stage.ts'
import { withDeclaredFields } from '../../streams/catalog.ts'
import { parsed } from '../../streams/envelope.ts'
import { Gate } from '../../streams/gate.ts'
import type { KeySource } from '../../streams/keys.ts'
import { Refusal } from '../../streams/refusal.ts'
import type { Table } from '../catalog/table.ts'
import { jsonTextOf } from '../records/cells.ts'
import { recordText, type StoredRecord } from '../records/reader.ts'

/** The most bytes that a character takes, for a test of size that needs no counting. */
const CHARACTER_BYTES_MAX = 3
/** Covers what `read` prints around a key and a payload. */
const FRAME_LENGTH = 10

/** Makes the messages of a table's records. They are well formed, so most need not pass the gate. */
export class Outlet {
  readonly #stream: StreamDefinition
  readonly #limits: Limits
  readonly #gate: Gate
  readonly #hasRules: boolean

  constructor(stream: StreamDefinition, limits: Limits, keys: KeySource) {
    const entry = withDeclaredFields(stream)
    this.#stream = stream
    this.#limits = limits
    this.#gate = new Gate(entry, limits, keys)
    this.#hasRules = entry.fields.size > 0 || entry.variation !== undefined || entry.keyless
  }

  send(table: Table, records: readonly StoredRecord[], effects: Effects): void {
    const { name: stream } = this.#stream
    const times = table.fields.filter(({ type }) => type === 'timestamp')
    for (const record of records) {
      for (const { name } of times) padToMicroseconds(record, name)
      const payload = `{"op":"c","before":null,"after":${recordText(table, record)}}`
      const key = this.#hasRules ? undefined : this.#keyOf(table, record)
      if (key !== undefined && this.#isSmall(key, payload)) effects.messages.push({ stream, key, payload })
      else this.#admit(payload, { file: table.name, line: record.id }, effects)
    }
  }

  /** Undefined if a part of it is missing, or is no field of the table. */
  #keyOf(table: Table, { row }: StoredRecord): string | undefined {
    const parts: string[] = []
    for (const name of this.#stream.key) {
      const field = table.field(name)
      const text = field ? jsonTextOf(field, row.get(name)) : 'null'
      if (text === 'null') return undefined
      parts.push(`${JSON.stringify(name)}:${text}`)
    }
    return `{${parts}}`
  }

  /** True is certain. */
  #isSmall(key: string, payload: string): boolean {
    const { messageSize, nesting } = this.#limits
    const bytesMax = (key.length + payload.length + FRAME_LENGTH) * CHARACTER_BYTES_MAX
    return bytesMax < messageSize && countOf('{', payload) + countOf('[', payload) <= nesting
  }

  #admit(payload: string, place: { file: string; line: number }, effects: Effects): void {
    try {
      effects.messages.push(...this.#gate.admit(parsed(payload), 'changes'))
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      const { group, message: reason } = error
      const message = group === 'Discard only' ? excerptOf(payload) : payload
      effects.turnAway(this.#stream.name, { group, reason, message, ...place })
    }
  }
}

function countOf(character: string, text: string): number {
  let count = 0
  for (let at = text.indexOf(character); at !== -1; at = text.indexOf(character, at + 1)) count++
  return count
}

/** Streams write times with six fractional digits, and tables with three. */
function padToMicroseconds({ row }: StoredRecord, name: string): void {
  const cell = row.get(name)
  if (typeof cell === 'string' && cell.at(-5) === '.') row.set(name, `${cell.slice(0, -1)}000Z`)
}
