import type { Entry, RowChange, Subject } from '../capture/database.ts'
import { oidOf } from './names.ts'
import { MessageReader, malformed, type RelationMessage } from './pgoutput.ts'
import { type Lineage, type Lsn, positionOf } from './position.ts'
import { Relation } from './relation.ts'
import type { Server } from './server.ts'
import type { TypeName } from './types.ts'

/** Where the payload of an XLogData message begins. */
const PAYLOAD_AT = 25

const HAS_LEFT = `SELECT WHERE pg_partition_root($1::oid) IS DISTINCT FROM $2::oid`

export interface DecoderOptions {
  readonly tables: readonly Subject[]
  /** The OIDs of the tables that are partitioned. */
  readonly partitioned: ReadonlySet<number>
  readonly start: Lsn
  readonly lineage: Lineage
}

/** Turns the server's messages into entries. */
export class Decoder {
  readonly #server: Server
  readonly #options: DecoderOptions
  readonly #emit: (entry: Entry) => void
  readonly #subjects: ReadonlyMap<number, Subject>
  readonly #relations = new Map<number, Relation>()
  readonly #typeNames = new Map<number, TypeName>()
  /** A partition logs old rows by its own replica identity, but they are marked by that of its table. */
  readonly #hasPartialOldRows = new Set<Subject>()
  /** The tables of which this transaction has changed more than its entries say. */
  readonly #unclear = new Set<Subject>()
  /** The partitioned table that was just described. The server goes on to describe the partition. */
  #root: Subject | undefined
  /** It is held back until the transaction touches a subject. */
  #begin: Entry | undefined
  #xid: number | undefined
  #lsn: Lsn

  constructor(server: Server, options: DecoderOptions, emit: (entry: Entry) => void) {
    this.#server = server
    this.#options = options
    this.#emit = emit
    this.#subjects = new Map(options.tables.map((table) => [oidOf(table), table]))
    this.#lsn = options.start
  }

  /** The server has sent every transaction that ends by this place. */
  advance(lsn: Lsn): void {
    if (this.#xid === undefined && lsn > this.#lsn) this.#end(lsn)
  }

  /** Gives a promise if it has to ask the catalog. The next message must wait for that. */
  decode(xLogData: Buffer): Promise<void> | undefined {
    const message = new MessageReader(xLogData, PAYLOAD_AT)
    const tag = message.letter()
    if (tag === 'R') return this.#describe(message.relation())
    if (tag === 'Y') {
      this.#typeNames.set(message.uint32(), { isBuiltIn: message.name() === '', name: message.name() })
      return undefined
    }
    this.#root = undefined
    if (tag === 'I' || tag === 'U' || tag === 'D') this.#change(tag, message)
    else if (tag === 'B') this.#open(message)
    else if (tag === 'C') this.#commit(message)
    else if (tag === 'T') this.#truncate(message)
    // The origin of a transaction that was itself replicated makes no difference.
    else if (tag !== 'O') throw malformed(`of the unknown type ${JSON.stringify(tag)}`)
    return undefined
  }

  #open(message: MessageReader): void {
    this.#begin = { kind: 'begin', id: message.lsn(), timeMs: message.timeMs() }
    this.#xid = message.uint32()
  }

  #commit(message: MessageReader): void {
    // These come last, as another reading of the transaction may not have them.
    for (const table of this.#unclear) this.#give({ kind: 'reread', table })
    this.#unclear.clear()
    this.#begin = this.#xid = undefined
    const flagsAndCommitLsn = 9
    this.#end(message.skip(flagsAndCommitLsn).lsn())
  }

  #end(lsn: Lsn): void {
    this.#lsn = lsn
    this.#emit({ kind: 'end', position: positionOf(lsn, this.#options.lineage) })
  }

  #change(tag: 'I' | 'U' | 'D', message: MessageReader): void {
    const relation = this.#relations.get(message.uint32())
    if (!relation) return
    const isWhole = !this.#hasPartialOldRows.has(relation.table)
    let change: RowChange | undefined
    if (tag === 'I') change = relation.insert(message)
    else change = tag === 'U' ? relation.update(message, isWhole) : relation.delete(message, isWhole)
    if (change) this.#give(change)
    else this.#unclear.add(relation.table)
  }

  #truncate(message: MessageReader): void {
    const count = message.uint32()
    message.skip(1)
    for (let at = 0; at < count; at++) {
      const table = this.#subjects.get(message.uint32())
      if (table) this.#give({ kind: 'truncate', table })
    }
  }

  #give(entry: Entry): void {
    if (this.#begin) {
      this.#server.commits.add(this.#xid as number)
      this.#emit(this.#begin)
      this.#begin = undefined
    }
    this.#emit(entry)
  }

  #describe(message: RelationMessage): Promise<void> | undefined {
    const table = this.#subjects.get(message.oid)
    const root = this.#root
    this.#root = this.#options.partitioned.has(message.oid) ? table : undefined
    if (table) return this.#describeTable(table, message)
    return root && this.#describePartition(root, message)
  }

  async #describeTable(table: Subject, message: RelationMessage): Promise<void> {
    const { types } = this.#server
    await types.load(
      message.columns.map(({ typeOid }) => typeOid),
      this.#typeNames,
    )
    this.#relations.set(message.oid, new Relation(table, message, types))
  }

  /** A partition that came and went while nobody looked has left its table's identity as it was. */
  async #describePartition(root: Subject, { oid, isFull }: RelationMessage): Promise<void> {
    if (!isFull) this.#hasPartialOldRows.add(root)
    if ((await this.#server.catalog.select(HAS_LEFT, oid, oidOf(root))).length > 0) this.#unclear.add(root)
  }
}
