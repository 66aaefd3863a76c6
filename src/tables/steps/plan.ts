import { type Report, reportUnder } from '../../model/problem.ts'
import { closest } from '../../model/suggest.ts'
import { fieldNameProblem, tableNameProblem } from '../catalog/names.ts'
import { byFoldedName, foldName } from '../catalog/table.ts'
import { type Field, type FieldSpec, isSized, isWritable, PAYLOAD, typeText } from '../records/fields.ts'
import { INPUT_SERVICES } from '../records/services.ts'
import { parsePath, WRITTEN_INDEX_MAX } from './path.ts'
import { LATE_FIELDS, type Mapping, type Step } from './step.ts'

export interface Outline {
  readonly name: string
  readonly fields: readonly Field[]
  readonly steps: readonly Step[]
}

export interface StepsContext {
  /** In any letter case. */
  tableNamed(name: string): Outline | undefined
  /** Absent where that cannot be known, as when the project file is checked. */
  hasPackage?(name: string): boolean
}

/** What must be added before the steps can run. */
export interface StepsNeeds {
  readonly fields: readonly FieldSpec[]
  /** Every table that they insert into, with the fields that it lacks. One that is missing is made. */
  readonly targets: ReadonlyMap<string, readonly FieldSpec[]>
}

export const STEPS_MAX = 100
export const MAPPINGS_MAX = 1000
/** Each may cost a search for a similar name. */
const FAULTS_MAX = 50
const DOCUMENT_TYPES = ['json', 'variant', 'char', 'varchar', 'lvarchar']

/** Reports the first faults of a table's steps. Paths begin with the step's place in the list. */
export function planSteps(table: Outline, context: StepsContext, report: Report): StepsNeeds {
  const planner = new Planner(table, context)
  for (const [at, step] of table.steps.slice(0, STEPS_MAX).entries())
    planner.add(step, reportUnder(report, at, step.method))
  if (table.steps.length > STEPS_MAX) {
    const cause = `the limit of ${STEPS_MAX} steps is passed.`
    report({ path: [STEPS_MAX], code: 'too-many-steps', cause, fix: 'Join some of them.' })
  }
  return planner.needs
}

class Planner {
  readonly #context: StepsContext
  readonly #own: Fields
  /** By their folded names. */
  readonly #targets = new Map<string, Fields>()
  #faults = 0

  constructor(table: Outline, context: StepsContext) {
    this.#context = context
    this.#own = new Fields(table.name, table.fields)
  }

  get needs(): StepsNeeds {
    const targets = new Map([...this.#targets.values()].map(({ table, added }) => [table, added]))
    return { fields: this.#own.added, targets }
  }

  add(step: Step, reportAll: Report): void {
    const report: Report = (finding) => {
      if (!finding.warning) this.#faults++
      reportAll(finding)
    }
    if (step.method === 'javascript') {
      if ('package' in step.code && this.#context.hasPackage?.(step.code.package) === false) {
        const cause = `there is no code package ${JSON.stringify(step.code.package)}.`
        report({ path: [], code: 'unknown-package', cause, fix: 'Create it first.' })
      }
      return
    }
    if (step.map.length === 0 || step.map.length > MAPPINGS_MAX) {
      const cause = `${step.map.length} fields are mapped.`
      report({ path: [], code: 'bad-mapping', cause, fix: `Map from 1 to ${MAPPINGS_MAX}.` })
      return
    }
    if (step.method === 'jsonToDifferentTableFields') this.#addInsert(step, report)
    else
      for (const mapping of this.#untilTooWrong(step.map)) {
        const reportHere = reportUnder(report, mapping.field)
        if (step.method === 'jsonToTableFields') this.#addRead(mapping, this.#own, isSettable, reportHere)
        else this.#addWrite(mapping, reportHere)
      }
  }

  *#untilTooWrong(mappings: readonly Mapping[]): Iterable<Mapping> {
    for (const mapping of mappings) if (this.#faults < FAULTS_MAX) yield mapping
  }

  #addInsert({ table: name, map, addsFields }: Extract<Step, { table: string }>, report: Report): void {
    const outline = this.#context.tableNamed(name)
    const problem = outline ? undefined : tableNameProblem(name)
    const cycle = this.#wayBack(name, new Set())
    if (problem) report({ ...problem, path: ['table'] })
    else if (cycle) {
      const cause = `records would go round in a circle: ${[this.#own.table, ...cycle].join(' → ')}.`
      report({ path: ['table'], code: 'table-cycle', cause, fix: 'Insert into another table.' })
    } else {
      // Where the table is still to be made, it will have the standard fields of this one.
      const key = foldName(outline?.name ?? name)
      const target = this.#targets.get(key) ?? new Fields(name, outline?.fields ?? this.#own.standard)
      this.#targets.set(key, target)
      for (const mapping of this.#untilTooWrong(map)) {
        const type = mapping.type ?? (addsFields && !target.find(mapping.field) ? 'variant' : undefined)
        this.#addRead({ ...mapping, type }, target, isWritable, reportUnder(report, 'fields', mapping.field))
      }
    }
  }

  #addRead(mapping: Mapping, into: Fields, maySet: (field: Field) => boolean, report: Report): void {
    const source = this.#placeOf(mapping.path, report)
    if (source) warnIfLate(source, report)
    const field = into.provide(mapping, report)
    if (field && !maySet(field)) readOnly(field, report)
  }

  #addWrite(mapping: Mapping, report: Report): void {
    const source = this.#own.provide(mapping, report)
    if (source) warnIfLate(source, report)
    const field = this.#placeOf(mapping.path, report)
    if (field && field.name !== PAYLOAD && !isSettable(field)) readOnly(field, report)
    if (parsePath(mapping.path)?.route.some((part) => typeof part === 'number' && part > WRITTEN_INDEX_MAX)) {
      const cause = `${JSON.stringify(mapping.path)} writes beyond item ${WRITTEN_INDEX_MAX} of an array.`
      report({ path: [], code: 'bad-path', cause, fix: 'Use a lower index.' })
    }
  }

  /** The field at which a path begins. */
  #placeOf(text: string, report: Report): Field | undefined {
    const path = parsePath(text)
    if (!path || path.field === '$') {
      const cause = `${JSON.stringify(text.slice(0, 200))} is not a path.`
      const fix = 'Give a field and the way into it, such as source_payload.motor.readings[0].'
      report({ path: [], code: 'bad-path', cause, fix })
      return undefined
    }
    const field = this.#own.find(path.field)
    if (!field) {
      const near = closest(path.field, this.#own.names)
      const fix = `A path begins with a field. Did you mean "${near ?? `${PAYLOAD}.${text}`}"?`
      this.#own.reportUnknown(path.field, fix, report)
    } else if (path.route.length > 0 && !DOCUMENT_TYPES.includes(field.type)) {
      const cause = `the ${typeText(field)} field "${field.name}" holds no JSON.`
      report({ path: [], code: 'bad-path', cause, fix: 'Name the field alone.' })
    }
    return field
  }

  /** The tables through which a record for `name` would come back here. */
  #wayBack(name: string, seen: Set<string>): string[] | undefined {
    const table = this.#context.tableNamed(name)
    const key = foldName(table?.name ?? name)
    if (key === foldName(this.#own.table)) return [this.#own.table]
    if (!table || seen.has(key)) return undefined
    seen.add(key)
    for (const step of table.steps) {
      const rest = step.method === 'jsonToDifferentTableFields' && this.#wayBack(step.table, seen)
      if (rest) return [table.name, ...rest]
    }
    return undefined
  }
}

/** A table's fields, with those that the steps so far add. */
class Fields {
  readonly table: string
  readonly added: FieldSpec[] = []
  readonly #byName: Map<string, Field>

  constructor(table: string, fields: readonly Field[]) {
    this.table = table
    this.#byName = byFoldedName(fields)
  }

  get names(): string[] {
    return [...this.#byName.values()].map(({ name }) => name)
  }

  get standard(): Field[] {
    return [...this.#byName.values()].filter(({ owner }) => owner === 'table' || owner === 'service')
  }

  find(name: string): Field | undefined {
    return this.#byName.get(foldName(name))
  }

  provide({ field: name, type, length }: Mapping, report: Report): Field | undefined {
    const known = this.find(name)
    if (known && type !== undefined && type !== known.type) {
      const cause = `the field "${known.name}" of table "${this.table}" is ${typeText(known)}, not ${type}.`
      report({ path: [], code: 'field-conflict', cause, fix: 'Leave the type out, or use another name.' })
    }
    if (known) return known
    if (type === undefined) {
      const near = closest(name, this.names)
      const hint = near === undefined ? '' : `Did you mean "${near}"? `
      this.reportUnknown(name, `${hint}To add the field, give it a type.`, report)
      return undefined
    }
    const problem = fieldNameProblem(name, INPUT_SERVICES)
    if (problem) report({ ...problem, path: [] })
    if (length !== undefined && !isSized({ name, type })) {
      const cause = `the field "${name}" has a length, which the type ${type} does not take.`
      report({ path: [], code: 'bad-length', cause, fix: 'Leave the length out.' })
    }
    const spec = length === undefined ? { name, type } : { name, type, length }
    this.added.push(spec)
    this.#byName.set(foldName(name), { ...spec, owner: 'user' })
    return this.find(name)
  }

  reportUnknown(name: string, fix: string, report: Report): void {
    const cause = `table "${this.table}" has no field ${JSON.stringify(name)}.`
    report({ path: [], code: 'unknown-field', cause, fix })
  }
}

function isSettable({ name, owner }: Field): boolean {
  return owner === 'user' || name === 'metadata' || name === 'debug'
}

function readOnly({ name }: Field, report: Report): void {
  const cause = `a step cannot set the field "${name}".`
  report({
    path: [],
    code: 'read-only-field',
    cause,
    fix: "Write to metadata, or a field of the table's own.",
  })
}

function warnIfLate({ name }: Field, report: Report): void {
  if (!LATE_FIELDS.includes(name)) return
  const cause = `"${name}" is still null when the steps run, as it is set when the record is stored.`
  report({ path: [], warning: true, code: 'late-field', cause, fix: 'Read it with SQL instead.' })
}
