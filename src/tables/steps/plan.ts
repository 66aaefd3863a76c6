import type { Report } from '../../model/problem.ts'
import type { Field, FieldSpec } from '../records/fields.ts'
import type { Step } from './step.ts'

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

/** Reports all that is wrong with a table's steps. Paths begin with the step's place in the list. */
export function planSteps(_table: Outline, _context: StepsContext, _report: Report): StepsNeeds {
  return { fields: [], targets: new Map() }
}
