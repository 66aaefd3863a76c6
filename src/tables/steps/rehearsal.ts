import { type Finding, MillraceError } from '../../model/problem.ts'
import type { Catalog } from '../catalog/catalog.ts'
import { stepProblem } from '../catalog/editor.ts'
import { foldName, Table } from '../catalog/table.ts'
import { type Field, ORIGIN_FIELDS, ownedBy } from '../records/fields.ts'
import type { StoredRecord } from '../records/reader.ts'
import { noteMissing } from '../records/required.ts'
import { planSteps } from './plan.ts'
import { LATE_FIELDS, type Step } from './step.ts'
import { asGiven, type Trace } from './traces.ts'
import { Transforms, type TransformsParts } from './transforms.ts'
import { Work } from './work.ts'

/** Runs given steps on a table's stored records, and stores nothing. It has sandboxes of its own, so no publisher waits for it. */
export class Rehearsal {
  readonly #parts: TransformsParts
  readonly #transforms: Transforms
  readonly #tableId: number
  readonly #steps: readonly Step[]
  #cast:
    | { readonly catalog: Catalog; readonly table: Table; readonly targets: Map<string, Table> }
    | undefined

  constructor(parts: TransformsParts, tableId: number, steps: readonly Step[]) {
    this.#parts = parts
    this.#transforms = new Transforms({ ...parts, isPatient: true })
    this.#tableId = tableId
    this.#steps = steps
  }

  /** The table as it would be with these steps. Throws a `MillraceError` if they could not run. */
  async ready(): Promise<Table> {
    const { catalog } = this.#parts.registry
    if (this.#cast?.catalog !== catalog) this.#cast = this.#castFrom(catalog)
    const { table } = this.#cast
    await this.#transforms.load(table)
    return table
  }

  /** `table` is that of `ready`. */
  redo(table: Table, record: StoredRecord, trace: Trace): Promise<Work> {
    const tableNamed = (name: string): Table | undefined =>
      this.#cast?.targets.get(foldName(name)) ?? this.#parts.registry.catalog.target(name)
    const draft = { tableId: table.id, row: asGiven(table, record.row, trace), topic: record.topic }
    return this.run(new Work(table, draft, this.#transforms.newLineage(tableNamed)))
  }

  async run(work: Work): Promise<Work> {
    await this.#transforms.run(work)
    noteMissing(work.table, work.row)
    return work
  }

  close(): Promise<void> {
    return this.#transforms.close()
  }

  #castFrom(catalog: Catalog): { catalog: Catalog; table: Table; targets: Map<string, Table> } {
    const real = catalog.still(this.#tableId)
    const steps = this.#steps
    const findings: Finding[] = []
    const context = {
      tableNamed: (name: string) => catalog.target(name),
      hasPackage: (name: string) => this.#parts.packages.find(name) !== undefined,
    }
    const needs = planSteps({ name: real.name, fields: real.fields, steps }, context, (finding) => {
      if (!finding.warning) findings.push(finding)
    })
    if (findings.length > 0)
      throw new MillraceError('usage', ...findings.map((each) => stepProblem(real, each)))
    const standard = real.fields.filter(({ owner }) => owner === 'table' || owner === 'service')
    const targets = [...needs.targets].map(([name, fields]): [string, Table] => {
      const target =
        catalog.target(name) ?? new Table(0, name, { fields: standard, steps: [], retention: 'forever' })
      return [foldName(name), extended(target, [...ORIGIN_FIELDS, ...ownedBy('user', fields)], target.steps)]
    })
    return { catalog, table: extended(real, ownedBy('user', needs.fields), steps), targets: new Map(targets) }
  }
}

function extended(table: Table, added: readonly Field[], steps: readonly Step[]): Table {
  const fields = [...table.fields, ...added.filter(({ name }) => !table.field(name))]
  return new Table(table.id, table.name, { ...table.definition, fields, steps })
}

/** The record as the steps have left it, with the fields that storing gave it. */
export function resultOf({ row }: Work, record: StoredRecord): StoredRecord {
  const late = [...record.row].filter(([name]) => LATE_FIELDS.includes(name))
  return { ...record, row: new Map([...late, ['error', 0], ...row]) }
}
