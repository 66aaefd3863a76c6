import { formatBytes } from '../../model/bytes.ts'
import type { Clock } from '../../model/clock.ts'
import type { Json } from '../../model/json.ts'
import type { Limits } from '../../model/limits.ts'
import { MillraceError } from '../../model/problem.ts'
import { isTopicName } from '../../mqtt/topic.ts'
import { breathe } from '../../runtime/breathe.ts'
import { shown } from '../../streams/refusal.ts'
import { type Route, routeTo } from '../catalog/catalog.ts'
import { OVERFLOW_TABLE } from '../catalog/names.ts'
import type { Registry } from '../catalog/registry.ts'
import { type Automation, badTopic, type Topics, unknownField } from '../catalog/topics.ts'
import type { TableFile } from '../file/table-file.ts'
import type { Draft } from '../steps/step.ts'
import type { Transforms } from '../steps/transforms.ts'
import type { Appender } from './appender.ts'
import { cellOf, jsonTextOf, type Row, sizeOf, Unfit } from './cells.ts'
import { type Field, isWritable } from './fields.ts'
import { addFault } from './log.ts'
import { lacks, missingFields, noteMissing } from './required.ts'

/** One transaction takes them all, and holds up everything else meanwhile. */
const INSERT_RECORDS_MAX = 100_000

/** A record as a writer gives it: the names of fields, in any letter case, with their values. */
export type Values = Iterable<readonly [name: string, value: Json | Uint8Array]>

export interface IntakeParts {
  readonly file: TableFile
  readonly registry: Registry
  readonly topics: Topics
  readonly transforms: Transforms
  readonly appender: Appender
  readonly clock: Clock
  readonly limits: Limits
}

/** The one way from a message or an insert to a record. */
export class Intake {
  readonly #parts: IntakeParts
  #time = { ms: Number.NaN, text: '' }
  /** Tables are made one at a time, so that other work goes on between them. */
  #opening: Promise<unknown> = Promise.resolve()

  constructor(parts: IntakeParts) {
    this.#parts = parts
  }

  /** It gives a promise only if a table has to be made. */
  route(topic: string, automation: Automation): Route | Promise<Route> {
    const known = this.#knownRoute(topic, automation)
    if (known) return known
    const { file, topics } = this.#parts
    const route = this.#opening.then(
      () => this.#knownRoute(topic, automation) ?? file.write(() => topics.open(topic, automation)),
    )
    this.#opening = route.catch(() => {})
    return route
  }

  /**
   * Stamps a record, and runs its table's steps. It stores nothing: that is the `Appender`'s part. It gives a promise
   * only if a script has to run.
   */
  prepare({ table, captured }: Pick<Route, 'table' | 'captured'>, draft: Draft): Promise<void> | undefined {
    const { row } = draft
    row.set('create_ts', this.#now())
    for (const [name, level] of captured) capture(table.field(name) as Field, level, row)
    const transforming = table.steps.length > 0 ? this.#parts.transforms.apply(table, draft) : undefined
    if (transforming) return transforming.then(() => noteMissing(table, row))
    noteMissing(table, row)
    return undefined
  }

  /** Stores all records or none, and resolves to their ids once they are durable. Throws a `MillraceError`. */
  async insert(name: string, records: readonly Values[], topic?: string): Promise<number[]> {
    const { file, registry, appender } = this.#parts
    const table = registry.catalog.get(name)
    checkInsertSize(records.length)
    if (topic !== undefined && !isTopicName(topic)) throw badTopic(topic)
    const found = topic === undefined ? undefined : registry.catalog.route(topic)
    const route = found?.table === table ? found : routeTo(table)
    const drafts: Draft[] = []
    for (const [at, values] of records.entries()) {
      drafts.push({ tableId: table.id, row: this.#rowOf(route, values, at), topic })
      await breathe()
    }
    const preparing: (Promise<void> | undefined)[] = []
    for (const draft of drafts) {
      preparing.push(this.prepare(route, draft))
      await breathe()
    }
    await Promise.all(preparing)
    return file.write(() => {
      registry.catalog.still(table.id)
      return drafts.map((draft) => appender.announce(draft) as number)
    })
  }

  #knownRoute(topic: string, { tablesMax }: Automation): Route | undefined {
    const { catalog } = this.#parts.registry
    const route = catalog.route(topic)
    if (route || catalog.automaticCount < tablesMax) return route
    const overflow = catalog.find(OVERFLOW_TABLE)
    return overflow && routeTo(overflow)
  }

  #rowOf(route: Route, values: Values, at: number): Row {
    const { table } = route
    const row: Row = new Map()
    try {
      for (const [name, value] of values) {
        const field = table.field(name)
        if (!field) throw unknownField(table, name)
        if (!isWritable(field)) throw notWritable(field)
        if (row.has(field.name))
          throw new Unfit(`the field "${field.name}" is given twice, as names ignore letter case.`)
        const cell = cellOf(field, value)
        if (cell !== null) row.set(field.name, cell)
      }
      checkLevels(route, row)
      this.#checkWhole(route, row)
      return row
    } catch (error) {
      const place = `record ${at + 1}`
      if (error instanceof Unfit)
        throw new MillraceError('usage', {
          code: 'unfit-value',
          place,
          cause: error.message,
          fix: NOTHING_STORED,
        })
      if (!(error instanceof MillraceError)) throw error
      throw new MillraceError(error.kind, ...error.problems.map((problem) => ({ ...problem, place })))
    }
  }

  #checkWhole({ table, captured }: Route, row: Row): void {
    const { messageSize } = this.#parts.limits
    let bytes = 0
    for (const cell of row.values()) bytes += sizeOf(cell)
    if (bytes > messageSize) throw tooLarge(messageSize)
    // Steps or the topic may yet fill it.
    const isCaptured = (field: Field): boolean => captured.some(([name]) => table.field(name) === field)
    const missing =
      table.steps.length > 0 ? undefined : missingFields(table, row).find((field) => !isCaptured(field))
    if (missing) throw new Unfit(lacks(missing))
  }

  #now(): string {
    const ms = this.#parts.clock.nowMs()
    if (ms !== this.#time.ms) this.#time = { ms, text: new Date(ms).toISOString() }
    return this.#time.text
  }
}

const NOTHING_STORED = 'Correct it and insert all records again, as none was stored.'

function capture(field: Field, level: string, row: Row): void {
  try {
    row.set(field.name, cellOf(field, level))
  } catch (error) {
    if (!(error instanceof Unfit)) throw error
    addFault(row, { errorMessage: `in the topic, ${error.message}` })
  }
}

/** The topic's levels would replace what the writer gave. */
function checkLevels({ table, captured }: Route, row: Row): void {
  for (const [name, level] of captured) {
    const field = table.field(name) as Field
    const given = row.get(field.name)
    if (given !== undefined && jsonTextOf(field, given) !== jsonTextOf(field, cellOf(field, level)))
      throw new Unfit(
        `the field "${field.name}" differs from its level in the topic, ${shown(JSON.stringify(level))}.`,
      )
  }
}

function notWritable({ name }: Field): MillraceError {
  const fix = "Set only source_payload, metadata and the table's own fields."
  return new MillraceError('usage', {
    code: 'read-only-field',
    cause: `Millrace sets the field "${name}" itself.`,
    fix,
  })
}

export function checkInsertSize(count: number): void {
  if (count <= INSERT_RECORDS_MAX) return
  const cause = `one insert takes at most ${INSERT_RECORDS_MAX} records, and this has ${count}.`
  throw new MillraceError('too-large', {
    code: 'too-many-records',
    cause,
    fix: 'Insert them in several calls.',
  })
}

function tooLarge(bytesMax: number): MillraceError {
  const cause = `the record is larger than ${formatBytes(bytesMax)}.`
  return new MillraceError('too-large', { code: 'record-too-large', cause, fix: 'Raise limits.messageSize.' })
}
