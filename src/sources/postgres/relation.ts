import type { RowChange, Subject } from '../capture/database.ts'
import { labelsOf } from './copy-rows.ts'
import type { MessageReader, RelationMessage, Tuple } from './pgoutput.ts'
import type { Types } from './types.ts'
import type { ValueType } from './values.ts'

interface Field {
  readonly name: string
  readonly label: string
  /** In a tuple. */
  readonly place: number
  readonly type: ValueType
}

/** A subject with the columns that it had at one place in the log. Its methods give undefined if they find no key. */
export class Relation {
  readonly table: Subject
  readonly #wanted: readonly boolean[]
  readonly #fields: readonly Field[]
  /** Undefined if the table had no such columns then. */
  readonly #key: readonly Field[] | undefined
  /** Otherwise an update may have changed the key without a sign. */
  readonly #logsOldKey: boolean

  constructor(table: Subject, { columns }: RelationMessage, types: Types) {
    const names = columns.map(({ name }) => name)
    const fieldsOf = (chosen: readonly string[]): Field[] =>
      labelsOf(chosen).map((label, at) => {
        const name = chosen[at] as string
        const place = names.indexOf(name)
        return { name, label, place, type: types.get(columns[place]?.typeOid as number) }
      })
    this.table = table
    this.#wanted = names.map((name) => table.takes(name))
    this.#fields = fieldsOf(names.filter((name) => table.takes(name)))
    this.#key = table.key.every((name) => names.includes(name)) ? fieldsOf(table.key) : undefined
    this.#logsOldKey = table.key.every((name) => columns[names.indexOf(name)]?.isInIdentity)
  }

  insert(message: MessageReader): RowChange | undefined {
    const row = message.skip(1).tuple(this.#wanted)
    const key = this.#keyOf(row)
    if (key === undefined) return undefined
    return { kind: 'change', table: this.table, op: 'c', key, before: null, after: jsonOf(this.#fields, row) }
  }

  /** @param isWhole An old row that is marked as whole is so. */
  update(message: MessageReader, isWhole: boolean): RowChange | undefined {
    const mark = message.letter()
    const old = mark === 'N' ? undefined : message.tuple(this.#wanted)
    const row = message.skip(old ? 1 : 0).tuple(this.#wanted)
    let omitted: string[] | undefined
    for (const { name, place } of this.#fields) {
      if (row[place] !== undefined) continue
      // A value that was left out is never null, so null in the old row means that it is not there either.
      row[place] = old?.[place] ?? null
      if (row[place] === null) omitted = [...(omitted ?? []), name]
    }
    const key = this.#keyOf(row)
    const oldKey = old ? this.#keyOf(old) : key
    if (key === undefined || oldKey === undefined || !this.#logsOldKey) return undefined
    return {
      kind: 'change',
      table: this.table,
      op: 'u',
      key,
      oldKey: oldKey === key ? undefined : oldKey,
      before: old && mark === 'O' && isWhole ? jsonOf(this.#fields, old) : null,
      after: jsonOf(this.#fields, row),
      omitted,
    }
  }

  delete(message: MessageReader, isWhole: boolean): RowChange | undefined {
    const mark = message.letter()
    const old = message.tuple(this.#wanted)
    const key = this.#keyOf(old)
    if (key === undefined) return undefined
    const before = mark === 'O' && isWhole ? jsonOf(this.#fields, old) : null
    return { kind: 'change', table: this.table, op: 'd', key, before, after: null }
  }

  #keyOf(row: Tuple): string | undefined {
    return this.#key?.every(({ place }) => typeof row[place] === 'string')
      ? jsonOf(this.#key, row)
      : undefined
  }
}

function jsonOf(fields: readonly Field[], row: Tuple): string {
  let json = ''
  for (const { label, place, type } of fields) {
    const text = row[place]
    json += label + (typeof text === 'string' ? type.toJson(text) : 'null')
  }
  return `${json}}`
}
