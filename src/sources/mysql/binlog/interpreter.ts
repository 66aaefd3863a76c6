import { type Entry, PositionLost, type Subject } from '../../capture/database.ts'
import { undecodable } from '../failures.ts'
import { isBefore, type Place, type Position, writePosition } from '../position.ts'
import { EVENT, type LogEvent } from './events.ts'
import type { Layouts } from './layouts.ts'
import { Prepared, readXaPrepare } from './prepared.ts'
import { holdsQuery, type Query, readQuery } from './query.ts'
import { changesOf, holdsRows, tableIdOf } from './rows.ts'
import type { Subjects } from './subjects.ts'
import { readTableMap } from './table-map.ts'
import { Transaction } from './transaction.ts'

const MARIADB_GTID = { flagsAt: 12, standalone: 1, preparedXa: 64 }

/** A dump cannot begin further into a file, though a large transaction may end there. */
const OFFSET_MAX = 2 ** 32 - 1

/** The servers write these statements themselves, so each has one spelling. */
const CONTROL = /^(BEGIN$|COMMIT$|ROLLBACK$|SAVEPOINT|ROLLBACK TO|XA (?:START|END|COMMIT|ROLLBACK)) ?(.*)/s
const CONTROL_BYTES_MAX = 1024

export interface InterpreterParts {
  readonly subjects: Subjects
  readonly layouts: Layouts
  /** Nothing that ends at or before this is given. */
  readonly from: Position
  /** Where the events begin. */
  readonly first: Place
  /** Empty in MariaDB. */
  readonly serverUuid: string
  give(entries: readonly Entry[]): void
}

/** Turns events into entries. */
export class Interpreter {
  /** Of the file that is being read. */
  stamp: string | undefined
  readonly #parts: InterpreterParts
  readonly #prepared = new Prepared()
  /** The subjects of the open transaction, by the ids that its rows have. */
  readonly #tables = new Map<number, Subject>()
  #open: Transaction | undefined
  /** The latest place between transactions, and the latest at which a dump can begin. */
  #between: Place
  #readable: Place

  constructor(parts: InterpreterParts) {
    this.#parts = parts
    this.#between = parts.first
    this.#readable = parts.first
  }

  /** Gives a promise only where it has to ask the server, and then the next event must wait. */
  read(event: LogEvent): Promise<void> | void {
    if (holdsRows(event)) return this.#rows(event)
    if (holdsQuery(event)) return this.#query(event, readQuery(event))
    switch (event.type) {
      case EVENT.format:
        return this.#beginFile(event)
      case EVENT.gtid:
      case EVENT.anonymousGtid:
      case EVENT.taggedGtid:
      case EVENT.mariaGtid:
        return this.#begin(event)
      case EVENT.tableMap:
        return this.#tableMap(event)
      case EVENT.xid:
        return this.#end(event.end)
      case EVENT.xaPrepare:
        return this.#prepare(event)
      // The server says that it has failed to log something.
      case EVENT.incident:
        this.#doubtAll(event)
        return this.#endStatement(event)
      default:
        if (!event.isIgnorable) throw undecodable(`an event of type ${event.type} in ${event.end.file}`)
        if (!this.#open) this.#end(event.end)
    }
  }

  #transaction({ timeMs }: LogEvent): Transaction {
    this.#open ??= new Transaction(this.#between, timeMs)
    return this.#open
  }

  #beginFile({ end, timeMs, serverId }: LogEvent): void {
    const { from, serverUuid } = this.#parts
    const hasRead = this.stamp !== undefined
    this.stamp = `${serverUuid}/${serverId}/${timeMs / 1000}`
    if (end.file === from.file && this.stamp !== (from.stamp ?? this.stamp)) {
      throw new PositionLost(
        `the binlog file "${from.file}" is not the one that was being read: the log was reset, or this is another server.`,
      )
    }
    if (hasRead && !isBefore(this.#between, end)) throw new PositionLost('the binlog was reset.')
    // A transaction that is open when its file ends was cut off by a crash.
    this.#open?.discard()
    this.#end(end)
  }

  #begin(event: LogEvent): void {
    const transaction = this.#transaction(event)
    if (event.type !== EVENT.mariaGtid) return
    const flags = event.body.readUInt8(MARIADB_GTID.flagsAt)
    transaction.isExplicit = (flags & MARIADB_GTID.standalone) === 0
    transaction.isXa = (flags & MARIADB_GTID.preparedXa) !== 0
  }

  #tableMap(event: LogEvent): Promise<void> | void {
    const { subjects, layouts } = this.#parts
    const transaction = this.#transaction(event)
    transaction.isExplicit = true
    const map = readTableMap(event.body)
    const table = this.#isNew(event.end) || transaction.isXa ? subjects.find(map) : undefined
    if (!table) return void this.#tables.delete(map.id)
    this.#tables.set(map.id, table)
    if (!layouts.isReady(table, map)) return layouts.prepare(table, map, event.end, this.#readable)
  }

  #rows(event: LogEvent): void {
    const table = this.#tables.get(tableIdOf(event))
    if (!table) return
    const transaction = this.#transaction(event)
    const layout = this.#parts.layouts.of(table)
    const changes = layout && changesOf(event, layout)
    if (!changes) transaction.doubt(table)
    for (const change of changes ?? []) transaction.add(change)
    if (!transaction.isFull) return
    if (transaction.isXa) transaction.discard()
    else this.#parts.give(transaction.release())
  }

  #query(event: LogEvent, query: Query): Promise<void> | void {
    const transaction = this.#transaction(event)
    const [, verb, rest = ''] = CONTROL.exec(query.text.toString('utf8', 0, CONTROL_BYTES_MAX)) ?? []
    const name = rest.toUpperCase().replace(/[`"]/g, '')
    switch (verb) {
      case undefined:
        return this.#statement(event, query)
      case 'BEGIN':
      case 'XA START':
        transaction.isExplicit = true
        transaction.isXa = verb === 'XA START'
        return
      case 'XA END':
        return
      case 'SAVEPOINT':
        return transaction.savepoint(name)
      case 'ROLLBACK TO':
        return transaction.rollBackTo(name)
      // Its rows stay in tables that cannot roll back, and the log does not say which those are.
      case 'ROLLBACK':
        transaction.discard()
        break
      case 'XA ROLLBACK':
        this.#prepared.remove(name)
        break
      case 'XA COMMIT': {
        const prepared = this.#prepared.remove(name)
        if (prepared) transaction.adopt(prepared)
        else this.#doubtAll(event)
      }
    }
    this.#end(event.end)
  }

  async #statement(event: LogEvent, query: Query): Promise<void> {
    const transaction = this.#transaction(event)
    for (const { table, rows, redefines } of await this.#parts.subjects.touchedBy(query)) {
      if (rows === 'truncate') transaction.add({ kind: 'truncate', table })
      if (rows === 'reread') transaction.doubt(table)
      if (redefines) await this.#parts.layouts.redefine(table, event.end)
    }
    this.#endStatement(event)
  }

  #prepare(event: LogEvent): void {
    const { isOnePhase, id } = readXaPrepare(event.body)
    if (!isOnePhase) {
      this.#prepared.add(id, this.#transaction(event))
      this.#open = undefined
    }
    this.#end(event.end)
  }

  #doubtAll(event: LogEvent): void {
    for (const table of this.#parts.subjects.all) this.#transaction(event).doubt(table)
  }

  #endStatement(event: LogEvent): void {
    if (!this.#open?.isExplicit) this.#end(event.end)
  }

  #isNew(place: Place): boolean {
    return isBefore(this.#parts.from, place)
  }

  #end(place: Place): void {
    const entries = this.#open?.finish() ?? []
    this.#open = undefined
    this.#tables.clear()
    this.#between = place
    if (place.offset <= OFFSET_MAX) this.#readable = place
    if (!this.#isNew(place)) return
    const rewind = this.#prepared.start ?? (place === this.#readable ? undefined : this.#readable)
    entries.push({ kind: 'end', position: writePosition({ ...place, stamp: this.stamp, rewind }) })
    this.#parts.give(entries)
  }
}
