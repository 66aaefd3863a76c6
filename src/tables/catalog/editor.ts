import { doubleQuote } from '../../model/double-quote.ts'
import type { Json } from '../../model/json.ts'
import { type Finding, MillraceError, type Problem } from '../../model/problem.ts'
import type { Database } from '../../storage/sqlite/database.ts'
import {
  type Field,
  type FieldSpec,
  type InputService,
  ORIGIN_FIELDS,
  ownedBy,
  typeText,
  widthProblem,
} from '../records/fields.ts'
import { standardFields } from '../records/services.ts'
import { planSteps } from '../steps/plan.ts'
import type { Step } from '../steps/step.ts'
import type { Catalog } from './catalog.ts'
import { addSql, createSql, dropSql, indexSql, renameSql } from './ddl.ts'
import { fieldNameProblem, tableNameProblem } from './names.ts'
import type { Registry } from './registry.ts'
import {
  byFoldedName,
  DEFAULT_RETENTION,
  type Definition,
  foldName,
  type Retention,
  type Table,
} from './table.ts'

/** What is left out stays as it is. */
export interface Alteration {
  readonly name?: string | undefined
  /** New fields, or those that are there with a greater length or an index. */
  readonly fields?: readonly FieldSpec[] | undefined
  readonly steps?: readonly Step[] | undefined
  readonly retention?: Retention | undefined
  readonly metadata?: Json | undefined
  readonly logsOverwrites?: boolean | undefined
}

/** Makes, changes and deletes tables. Every method is for use within a transaction, and throws a `MillraceError`. */
export class Editor {
  readonly #database: Database
  readonly #registry: Registry
  readonly #services: readonly InputService[]

  constructor(database: Database, registry: Registry, services: readonly InputService[]) {
    this.#database = database
    this.#registry = registry
    this.#services = services
  }

  get catalog(): Catalog {
    return this.#registry.catalog
  }

  /** Those that every table has. */
  get standardFields(): readonly Field[] {
    return standardFields(this.#services)
  }

  create(
    name: string,
    { fields = [], ...settings }: Omit<Alteration, 'name'> = {},
    marks: Partial<Definition> = {},
  ): Table {
    return this.alter(this.createWith(name, this.#asUsers(fields), marks), settings)
  }

  /** With these fields after the standard ones. That is much quicker than adding them: see `addSql`. */
  createWith(name: string, own: readonly Field[], marks: Partial<Definition> = {}): Table {
    this.#requireFree(name)
    const fields = [...byFoldedName([...this.standardFields, ...own]).values()]
    requireRoom(name, fields)
    const id = this.#registry.add(name, { fields, steps: [], retention: DEFAULT_RETENTION, ...marks })
    this.#database.exec(createSql(id, name, fields))
    return this.#current(id)
  }

  alter(table: Table, { name, fields = [], steps, ...settings }: Alteration): Table {
    for (const setting of ['steps', 'retention'] as const)
      if ({ steps, ...settings }[setting] && table.declaration?.[setting]) throw setInFile(table, setting)
    for (const field of fields)
      if (contradictsFile(table, field)) throw setInFile(table, `field "${field.name}"`, 'fields')
    this.addFields(table, this.#asUsers(fields))
    this.amend(table, withoutUndefined({ steps, ...settings }))
    if (steps) this.provideForSteps(table)
    if (name !== undefined && name !== table.name) this.#rename(this.#current(table.id), name)
    return this.#current(table.id)
  }

  /** With its records. The topics that the broker gave it by itself get a new table with their next message. */
  remove(table: Table): void {
    if (table.declaration) throw inUse(table, 'is in the project file.', 'Take it out of "tables" first.')
    const topic = [...this.catalog.bindings.values()].find(
      (each) => each.tableId === table.id && !each.isAutomatic,
    )
    if (topic)
      throw inUse(table, `takes the topic ${JSON.stringify(topic.topic)}.`, 'Delete the topic first.')
    const [feeder] = this.#feeders(table)
    if (feeder) throw inUse(table, `is filled by a step of "${feeder.name}".`, 'Remove that step first.')
    this.#database.exec(`DROP TABLE ${doubleQuote(table.name)}`)
    this.#registry.remove(table.id)
  }

  amend({ id }: Table, part: Partial<Definition>): void {
    const { name, definition } = this.#current(id)
    const amended = { ...definition, ...part }
    if (JSON.stringify(amended) !== JSON.stringify(definition)) this.#registry.put(id, name, amended)
  }

  /** A field that is there already may grow, or gain an index. */
  addFields({ id }: Table, wanted: readonly Field[]): void {
    if (wanted.length === 0) return
    const table = this.#current(id)
    const byName = byFoldedName(table.fields)
    for (const field of wanted) {
      const old = byName.get(foldName(field.name))
      byName.set(foldName(field.name), old ? widened(table, old, field) : field)
    }
    const fields = [...byName.values()]
    requireRoom(table.name, fields)
    for (const [at, field] of fields.entries()) {
      const old = table.fields[at]
      if (!old) this.#database.exec(addSql(id, table.name, field))
      else if (field.indexed && !old.indexed) this.#database.exec(indexSql(id, table.name, field))
    }
    this.amend(table, { fields })
  }

  /** The project file may also shorten a field, so that an edit can be taken back, and retype one of an empty table. */
  declareFields(table: Table, fields: readonly Field[]): void {
    for (const field of fields) {
      const current = this.#current(table.id)
      const old = current.field(field.name)
      if (old?.owner === 'user' && old.type !== field.type && this.#isEmpty(current)) {
        this.#database.exec(dropSql(table.id, current.name, old))
        this.amend(table, { fields: current.fields.filter((each) => each !== old) })
      }
    }
    // The table shows a declared field with its declared length, so that is never the shorter.
    this.addFields(table, fields)
  }

  /** Checks a table's steps, and adds the fields and the tables that they write. */
  provideForSteps({ id }: Table): void {
    const table = this.#current(id)
    const findings: Finding[] = []
    const hasPackage = (name: string): boolean =>
      this.#database.value('SELECT 1 FROM _code WHERE name = ?', name) !== undefined
    const context = { tableNamed: (name: string) => this.catalog.target(name), hasPackage }
    const needs = planSteps(table, context, (finding) => findings.push(finding))
    const problems = findings.filter(({ warning }) => !warning).map((finding) => stepProblem(table, finding))
    if (problems.length > 0) throw new MillraceError('usage', ...problems)
    this.addFields(table, this.#asUsers(needs.fields))
    for (const [name, specs] of needs.targets) {
      const target = this.catalog.target(name)
      const fields = [...ORIGIN_FIELDS, ...this.#asUsers(specs)]
      if (target) this.addFields(target, fields)
      else this.createWith(name, fields)
    }
  }

  #isEmpty({ name }: Table): boolean {
    return this.#database.prepare(`SELECT 1 FROM ${doubleQuote(name)} LIMIT 1`).all().length === 0
  }

  #asUsers(specs: readonly FieldSpec[]): readonly Field[] {
    const problems = specs.flatMap(({ name }) => fieldNameProblem(name, this.#services) ?? [])
    if (problems.length > 0) throw new MillraceError('usage', ...problems)
    return ownedBy('user', specs)
  }

  #rename(table: Table, name: string): void {
    if (foldName(name) !== foldName(table.name)) this.#requireFree(name)
    for (const feeder of this.#feeders(table)) {
      if (feeder.declaration?.steps && !table.declaration)
        throw inUse(
          table,
          `is named by a step of "${feeder.name}" in the project file.`,
          'List it under "tables" first.',
        )
      const retarget = (step: Step): Step =>
        (this.#writes(step, table) ? { ...step, table: name } : step) as Step
      this.amend(feeder, { steps: feeder.definition.steps.map(retarget) })
    }
    this.#database.exec(renameSql(table.name, name))
    this.#registry.put(table.id, name, table.definition)
  }

  #feeders(table: Table): Table[] {
    return this.catalog.tables.filter(({ steps }) => steps.some((step) => this.#writes(step, table)))
  }

  #writes(step: Step, { id }: Table): boolean {
    return step.method === 'jsonToDifferentTableFields' && this.catalog.target(step.table)?.id === id
  }

  #requireFree(name: string): void {
    const problem = tableNameProblem(name)
    if (problem) throw new MillraceError('usage', problem)
    const rival = this.catalog.target(name)
    if (!rival) return
    const cause = `there is already a table ${JSON.stringify(rival.name)}${this.catalog.find(name) ? '' : ` that the project file calls "${name}"`}.`
    throw new MillraceError('conflict', { code: 'table-exists', cause, fix: 'Choose another name.' })
  }

  #current(id: number): Table {
    return this.catalog.byId(id) as Table
  }
}

function withoutUndefined(settings: object): Partial<Definition> {
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined))
}

export function stepProblem({ name }: Table, { path, code, cause, fix }: Finding): Problem {
  return { code, cause: `in step ${Number(path[0]) + 1} of table "${name}", ${cause}`, fix }
}

function contradictsFile({ declaration }: Table, { name, length, nullable = true }: FieldSpec): boolean {
  const own = declaration?.fields.find((field) => foldName(field.name) === foldName(name))
  return own !== undefined && (own.length !== length || (own.nullable ?? true) !== nullable)
}

function setInFile({ name }: Table, subject: string, setting = subject): MillraceError {
  const cause = `the project file sets the ${subject} of table "${name}".`
  return new MillraceError('conflict', { code: 'set-in-file', cause, fix: `Change "${setting}" there.` })
}

function inUse({ name }: Table, reason: string, fix: string): MillraceError {
  return new MillraceError('conflict', { code: 'table-in-use', cause: `table "${name}" ${reason}`, fix })
}

function requireRoom(name: string, fields: readonly Field[]): void {
  const problem = widthProblem(name, fields)
  if (problem) throw new MillraceError('too-large', problem)
}

function widened({ name }: Table, old: Field, wanted: Field): Field {
  const lengthOf = ({ length }: Field): number => length ?? Number.POSITIVE_INFINITY
  if (old.type !== wanted.type || old.owner !== wanted.owner || lengthOf(wanted) < lengthOf(old)) {
    throw new MillraceError('conflict', {
      code: 'field-conflict',
      cause: `the field "${old.name}" of table "${name}" is ${typeText(old)}, and cannot become ${typeText(wanted)}.`,
      fix: `Keep its ${old.type === wanted.type ? 'length' : 'type'}, or add a field of another name and rerun the steps.`,
    })
  }
  return { ...old, length: wanted.length, nullable: wanted.nullable, indexed: old.indexed || wanted.indexed }
}
