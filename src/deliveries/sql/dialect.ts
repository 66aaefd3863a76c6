import type { Refused } from '../destination.ts'
import type { Grammar } from './grammar.ts'
import type { Column, Place, Table } from './table.ts'

/** How long a statement waits for a lock that another client holds. */
export const LOCK_WAIT_S = 15

/** How long the server lets a frozen client of ours keep a transaction open. */
export const IDLE_TRANSACTION_S = 30

/**
 * What one statement does with its rows. All but `append` find a row by its key, and change it only if its
 * variation is null or lower.
 */
export interface Plan {
  readonly verb: 'append' | 'upsert' | 'update' | 'remove'
  /** Those that each row has a value for. The key's come first. */
  readonly columns: readonly Column[]
  readonly key: readonly Column[]
  /** One of `columns`. A table of ours lacks it while it has only been null. */
  readonly variation: Column | undefined
  /** The variation may also be equal. */
  readonly winsTies: boolean
  /** What is set in a row that exists. One that is not among `columns` takes its default. */
  readonly updated: readonly Column[]
  /** In place of the test of the variation: the stored row's stamp, made `of` these, must be the value of `column`. */
  readonly stamp?: { readonly column: Column; readonly of: readonly Column[] }
}

export interface Step {
  readonly plan: Plan
  /** JSON text, fitted to the plan's columns. */
  readonly rows: string[][]
}

/** The variation, as the server prints it, of each row that exists, by its place in a step. */
export type Found = Map<number, string | null>

/** One connection to one kind of database. Its calls fail with a `Failure`. */
export interface Dialect {
  readonly bytesMax: number
  readonly grammar: Grammar
  /** Finds the table in any letter case. */
  describe(place: Place): Promise<Table | undefined>
  /** The table's present version, at far less cost than `describe`. */
  version(table: Table): Promise<string | undefined>
  /** The first value of the first row. */
  read(sql: string): Promise<string | undefined>
  execute(sql: string): Promise<void>
  /** Looks up the keys of the step's rows. */
  find(table: Table, step: Step): Promise<Found>
  /**
   * Fails rather than write to a table whose version has changed. Appending is all or nothing.
   * @param moveSql Runs first, in the same transaction. Unless it changes a row, `overtaken()` is thrown.
   */
  apply(table: Table, steps: readonly Step[], moveSql?: string): Promise<void>
  close(): void
}

/**
 * - `conflict`: another transaction or a change to the table came between, and trying again should work.
 * - `lost`: a connection that had worked has ended.
 * - `missing`: there is no such table or schema.
 * - `denied`: the user lacks a privilege.
 */
export type Fault = 'conflict' | 'lost' | 'missing' | 'denied' | 'unavailable' | Refused['group']

/** An error of the driver or the server, sorted by what can be done about it. */
export class Failure extends Error {
  readonly fault: Fault

  constructor(fault: Fault, message: string) {
    super(message.replace(/\.$/, ''))
    this.fault = fault
  }
}

export function isFault(error: unknown, ...faults: Fault[]): error is Failure {
  return error instanceof Failure && faults.includes(error.fault)
}

export function tableChanged(): Failure {
  return new Failure('conflict', 'the table keeps changing')
}

export function closed(): Failure {
  return new Failure('unavailable', 'the connection was closed')
}
