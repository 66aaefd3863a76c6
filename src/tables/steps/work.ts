import { formatBytes } from '../../model/bytes.ts'
import { type Json, parseJson, stringifyJson } from '../../model/json.ts'
import { nestingOf } from '../../model/json-text.ts'
import type { Limits } from '../../model/limits.ts'
import { messageOf } from '../../model/problem.ts'
import { shown } from '../../streams/refusal.ts'
import type { Table } from '../catalog/table.ts'
import { type Cell, cellOf, jsonOf, jsonTextOf, type Row, sizeOf, Unfit } from '../records/cells.ts'
import { type Field, PAYLOAD } from '../records/fields.ts'
import { addFault } from '../records/log.ts'
import type { Draft, Step } from './step.ts'

const FAULTS_MAX = 50
/** This also ends a circle of tables, which two processes with different project files could make. */
const OFFSPRING_MAX = 256

/** What the steps of one record and of its offspring share. */
export class Lineage {
  readonly limits: Limits
  readonly tableNamed: (name: string) => Table | undefined
  #bytes = 0
  #offspring = 0

  constructor(limits: Limits, tableNamed: Lineage['tableNamed']) {
    this.limits = limits
    this.tableNamed = tableNamed
  }

  /** Throws an `Unfit`. */
  admit(field: Field, cell: Cell, old: Cell): void {
    const { documentSize, nesting } = this.limits
    const isJson = field.type === 'json' || field.type === 'variant'
    if (isJson && typeof cell === 'string' && /^[[{]/.test(cell) && nestingOf(cell) > nesting)
      throw new Unfit(`the value for "${field.name}" is nested deeper than limits.nesting (${nesting}).`)
    const bytes = this.#bytes + sizeOf(cell) - sizeOf(old)
    if (bytes > documentSize) {
      const limit = `limits.documentSize (${formatBytes(documentSize)})`
      throw new Unfit(`with "${field.name}", the steps would add more than ${limit} for one record.`)
    }
    this.#bytes = bytes
  }

  /** Throws an `Unfit`. */
  admitOffspring(): void {
    if (++this.#offspring > OFFSPRING_MAX)
      throw new Unfit(`one record would lead to more than ${OFFSPRING_MAX} in other tables.`)
  }
}

/** A record that a step has made for another table. */
export interface Child {
  /** Tells it from its siblings, also in a later run. */
  readonly key: string
  readonly table: Table
  readonly draft: Draft
}

/** One record on its way through its table's steps. */
export class Work {
  readonly table: Table
  readonly draft: Draft
  readonly row: Row
  readonly lineage: Lineage
  /** What the fields that steps have changed held before. */
  readonly given = new Map<Field, Cell>()
  readonly children: Child[] = []
  readonly cameWithPayload: boolean
  /** The place of the current step in the list. */
  at = 0
  readonly #documents = new Map<Field, Json>()
  readonly #faults: string[] = []

  constructor(table: Table, draft: Draft, lineage: Lineage) {
    this.table = table
    this.draft = draft
    this.row = draft.row
    this.lineage = lineage
    this.cameWithPayload = (draft.row.get(PAYLOAD) ?? null) !== null
  }

  cell({ name }: Field): Cell {
    return this.row.get(name) ?? null
  }

  /** The JSON that a field holds, which nobody may change. Undefined if it is null. Throws an `Unfit`. */
  document(field: Field): Json | undefined {
    const cell = this.cell(field)
    if (cell === null) return undefined
    const document = this.#documents.get(field) ?? documentOf(field, cell)
    this.#documents.set(field, document)
    return document
  }

  /** Throws an `Unfit`. `replaces` is false where the value only adds to the old one. */
  set(field: Field, value: Json | Uint8Array, replaces = true): void {
    const old = this.cell(field)
    const cell = cellOf(field, value)
    if (isSame(cell, old)) return
    this.lineage.admit(field, cell, old)
    this.#put(field, cell)
    if (replaces && old !== null && field.owner === 'user')
      this.noteOverwrite(field.name, jsonTextOf(field, old))
  }

  noteOverwrite(place: string, oldText: string): void {
    if (!this.table.definition.logsOverwrites) return
    const entry = {
      debugSource: 'transformSteps',
      transformStepName: this.#stepName,
      message: `overwrote "${place}", which was ${shown(oldText)}`,
    }
    this.set(this.table.field('debug') as Field, [...this.debug, entry])
  }

  /** Always an array, which keeps a value of any other kind. */
  get debug(): Json[] {
    const debug = this.document(this.table.field('debug') as Field) ?? []
    return Array.isArray(debug) ? debug : [debug]
  }

  /** Notes in the record whatever `action` throws. Gives false if it did. */
  attempt(action: () => void): boolean {
    try {
      action()
      return true
    } catch (error) {
      const isTooDeep = error instanceof RangeError && error.message.includes('call stack')
      this.fail(isTooDeep ? 'a value is nested too deeply.' : messageOf(error))
      return false
    }
  }

  /** A step notes each message once, however many of its mappings meet it. */
  fail(errorMessage: string, place?: string): void {
    const fault = `${this.at} ${errorMessage}`
    if (this.#faults.includes(fault) || this.#faults.length >= FAULTS_MAX) return
    this.#faults.push(fault)
    addFault(this.row, {
      transformStepNumber: this.at + 1,
      transformStepName: this.#stepName,
      transformStepMethod: this.#step.method,
      errorMessage,
      ...(place === undefined ? {} : { place }),
    })
    this.#documents.delete(this.table.field('log') as Field)
  }

  finish(): void {
    if (this.row.get('debug') === '[]') this.#put(this.table.field('debug') as Field, null)
    if (this.row.get('metadata') === '{}') this.#put(this.table.field('metadata') as Field, null)
  }

  get #step(): Step {
    return this.table.steps[this.at] as Step
  }

  get #stepName(): string {
    return this.#step.name ?? `step${this.at + 1}`
  }

  #put(field: Field, cell: Cell): void {
    if (!this.given.has(field)) this.given.set(field, this.cell(field))
    if (cell === null) this.row.delete(field.name)
    else this.row.set(field.name, cell)
    this.#documents.delete(field)
  }
}

/** A whole number may be a bigint or not, and bytes a `Buffer` or not. */
export function isSame(one: Cell, other: Cell): boolean {
  if (one instanceof Uint8Array) return other instanceof Uint8Array && Buffer.compare(one, other) === 0
  return one === other || (isNumeric(one) && isNumeric(other) && stringifyJson(one) === stringifyJson(other))
}

function isNumeric(cell: Cell): boolean {
  return typeof cell === 'number' || typeof cell === 'bigint'
}

function documentOf(field: Field, cell: Exclude<Cell, null>): Json {
  if (isNumeric(cell)) return jsonOf(field, cell)
  try {
    if (typeof cell === 'string') return parseJson(cell.startsWith('\uFEFF') ? cell.slice(1) : cell)
  } catch {
    // The parser's words would quote the text.
  }
  throw new Unfit(`"${field.name}" is not JSON, so no path leads into it.`)
}
