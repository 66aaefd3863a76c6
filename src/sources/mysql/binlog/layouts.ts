import type { Subject } from '../../capture/database.ts'
import type { Definition, Kind, Meaning } from '../columns.ts'
import type { Place } from '../position.ts'
import { objectWriter } from '../values.ts'
import { extentOf, writerOf } from './cells.ts'
import type { Charsets } from './charsets.ts'
import type { Definitions } from './definitions.ts'
import type { Cell, Layout } from './rows.ts'
import { columnsOfMap, type LoggedColumn, type TableMap, TYPE } from './table-map.ts'

const COLLATION = { utf8mb4Bin: 46, binary: 63 }

/** Columns that the servers add for their own indexes, and that no query shows. */
const INTERNAL = /^(?:DB_ROW_HASH_\d+$|!hidden!)/

/** One for each logged column, or undefined for one that records do not show. */
type Meanings = (Meaning | undefined)[]

/** Works out how to read each table's rows. Where that is in doubt there is no layout, rather than a wrong one. */
export class Layouts {
  readonly #definitions: Definitions
  readonly #charsets: Charsets
  readonly #isMariaDb: boolean
  readonly #latest = new Map<Subject, { description: Buffer; layout: Layout | undefined }>()

  constructor(definitions: Definitions, charsets: Charsets, isMariaDb: boolean) {
    this.#definitions = definitions
    this.#charsets = charsets
    this.#isMariaDb = isMariaDb
  }

  isReady(table: Subject, map: TableMap): boolean {
    return this.#latest.get(table)?.description.equals(map.description) ?? false
  }

  of(table: Subject): Layout | undefined {
    return this.#latest.get(table)?.layout
  }

  async redefine(table: Subject, end: Place): Promise<void> {
    this.#latest.delete(table)
    await this.#definitions.passed(table, end)
  }

  /** @param readable Where a dump may begin, at or before the place of the map. */
  async prepare(table: Subject, map: TableMap, place: Place, readable: Place): Promise<void> {
    const logged = columnsOfMap(map, this.#isMariaDb)
    const isNamed = logged[0]?.name !== undefined
    const interpret = async (): Promise<Meanings | undefined> => {
      if (isNamed) return this.#fromLog(table, logged)
      const held = await this.#definitions.heldAt(table, place, readable)
      return held ? fromCatalog(table, logged, this.#definitions.columns(table)) : undefined
    }
    let meanings = await interpret()
    // It may have been altered with the binlog off.
    if (!meanings || this.#latest.has(table) || logged.length !== this.#definitions.columns(table).length) {
      await this.#definitions.load(table)
      meanings = await interpret()
    }
    const layout = meanings && (await this.#layoutOf(table, logged, meanings))
    this.#latest.set(table, { description: Buffer.from(map.description), layout })
  }

  async #fromLog(table: Subject, logged: readonly LoggedColumn[]): Promise<Meanings | undefined> {
    const meanings: Meanings = []
    for (const column of logged) {
      const { name = '', isUnsigned = false, collation = COLLATION.binary } = column
      const today = this.#definitions.columns(table).find((definition) => definition.name === name)
      if (!table.takes(name) || (!today && INTERNAL.test(name))) {
        meanings.push(undefined)
        continue
      }
      const kind = this.#isMariaDb ? mariaDbKindOf(column, today) : plainKindOf(column)
      if (!kind) return undefined
      const charset = await this.#charsets.nameOf(collation)
      const decode = await this.#charsets.decoder(charset)
      const labels = (column.labels ?? []).map((label) => decode(label, 0, label.length))
      meanings.push({ name, kind, isUnsigned, charset, labels })
    }
    return meanings
  }

  async #layoutOf(
    table: Subject,
    logged: readonly LoggedColumn[],
    meanings: Meanings,
  ): Promise<Layout | undefined> {
    const fields = meanings.flatMap((meaning, at) => (meaning ? { name: meaning.name, at } : []))
    const keyFields = table.key.flatMap((name) => fields.filter((field) => field.name === name))
    if (keyFields.length < table.key.length) return undefined
    const cells: Cell[] = []
    for (const [at, column] of logged.entries()) {
      const meaning = meanings[at]
      const decode = await this.#charsets.decoder(meaning?.charset ?? 'binary')
      const write = meaning && writerOf(column, meaning, decode, table.key.includes(meaning.name))
      cells.push({ ...extentOf(column), write })
    }
    return { table, cells, writeKey: objectWriter(keyFields), writeRecord: objectWriter(fields) }
  }
}

/** The servers' own columns come after those of the catalog. */
function fromCatalog(
  table: Subject,
  logged: readonly LoggedColumn[],
  columns: readonly Definition[],
): Meanings | undefined {
  if (!columns.every(({ index, kind }) => logged[index]?.kinds.includes(kind))) return undefined
  return logged.map((_, at) => columns.find(({ index, name }) => index === at && table.takes(name)))
}

function plainKindOf({ kinds, collation }: LoggedColumn): Kind | undefined {
  return kinds[0] === 'text' && collation === COLLATION.binary ? 'binary' : kinds[0]
}

/** MariaDB logs JSON as LONGTEXT, and UUID and addresses as BINARY. Only the catalog tells them apart. */
function mariaDbKindOf(column: LoggedColumn, today: Definition | undefined): Kind | undefined {
  const { type, parameter, collation } = column
  const plain = plainKindOf(column)
  const refined = (...kinds: Kind[]) => today && (kinds.includes(today.kind) ? today.kind : plain)
  if (plain === 'binary' && type === TYPE.char && parameter === 16) return refined('uuid', 'inet6')
  if (plain === 'binary' && type === TYPE.char && parameter === 4) return refined('inet4')
  if (plain === 'text' && (type === TYPE.blob || type === TYPE.compressedBlob) && parameter === 4) {
    return refined('json') ?? (collation === COLLATION.utf8mb4Bin ? undefined : plain)
  }
  return plain
}
