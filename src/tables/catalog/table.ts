import type { Json } from '../../model/json.ts'
import type { Field } from '../records/fields.ts'
import type { Step } from '../steps/step.ts'

export const RETENTION_UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'year'] as const

/** Records go once the unit in which they came, and `period` more, have passed in UTC. */
export type Retention =
  'forever' | { readonly period: number; readonly unit: (typeof RETENTION_UNITS)[number] }

/** As FairCom's. */
export const DEFAULT_RETENTION: Retention = { period: 30, unit: 'day' }

/** What the file holds of a table. */
export interface Definition {
  /** In the order of their columns. */
  readonly fields: readonly Field[]
  readonly steps: readonly Step[]
  readonly retention: Retention
  /** What the project file last said, which still holds once the table is taken out of that. */
  readonly declaredRetention?: Retention | undefined
  /** The project file's name for it, by which it is found after a rename. */
  readonly declaredAs?: string | undefined
  /** The broker made it for a new topic. */
  readonly isAutomatic?: boolean | undefined
  readonly metadata?: Json | undefined
  /** Whether a step that replaces a field's value says so in `debug`. */
  readonly logsOverwrites?: boolean | undefined
}

/** A table of the project file. What it leaves open may be set through the API. */
export interface Declaration {
  readonly name: string
  readonly fields: readonly Field[]
  readonly topics: readonly string[]
  readonly steps: readonly Step[] | undefined
  readonly retention: Retention | undefined
  /** The field that subscribers get. */
  readonly output: string | undefined
  readonly to: string | undefined
}

/** A table as it is at one moment. One that has not changed stays the same object. */
export class Table {
  /** Outlasts a rename, and is never used again. */
  readonly id: number
  readonly name: string
  readonly definition: Definition
  readonly declaration: Declaration | undefined
  readonly fields: readonly Field[]
  readonly #byName: ReadonlyMap<string, Field>

  constructor(id: number, name: string, definition: Definition, declaration?: Declaration) {
    this.id = id
    this.name = name
    this.definition = definition
    this.declaration = declaration
    this.fields = declaration ? asDeclared(definition.fields, declaration) : definition.fields
    this.#byName = byFoldedName(this.fields)
  }

  get steps(): readonly Step[] {
    return this.declaration?.steps ?? this.definition.steps
  }

  get retention(): Retention {
    const { declaration, definition } = this
    return (declaration ? declaration.retention : definition.declaredRetention) ?? definition.retention
  }

  /** In any letter case, as in SQL. */
  field(name: string): Field | undefined {
    return this.#byName.get(name) ?? this.#byName.get(foldName(name))
  }
}

/** A process checks values by its own project file, whatever a command with an edited one has stored since. */
function asDeclared(stored: readonly Field[], { fields }: Declaration): Field[] {
  const declared = byFoldedName(fields)
  return stored.map((field) => {
    const own = declared.get(foldName(field.name))
    return own?.type === field.type ? { ...field, length: own.length, nullable: own.nullable } : field
  })
}

/** SQLite tells names apart by this. */
export function foldName(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())
}

/** Of two with one name, the second takes the place of the first. */
export function byFoldedName(fields: readonly Field[]): Map<string, Field> {
  return new Map(fields.map((field) => [foldName(field.name), field]))
}
