// What passes between the engine and a process that runs its queries.

import type { FailureKind, Problem } from '../../model/problem.ts'
import type { Cell } from '../records/cells.ts'
import type { FieldSpec } from '../records/fields.ts'

/** The process's one argument, as JSON. */
export interface Setup {
  readonly path: string
  readonly memoryBytesMax: number
  readonly resultBytesMax: number
}

export interface Order {
  /** One query, whose parameters are all `?1`, `?2` and so on. */
  readonly sql: string
  readonly values: readonly Cell[]
  readonly skip: number
  readonly rowsMax: number
}

export interface Column {
  /** No two of a result are the same. */
  readonly name: string
  /** The field that the column shows. For an expression, a nameless one whose type fits its values. */
  readonly field: FieldSpec
}

export interface Result {
  readonly columns: readonly Column[]
  /** Whole numbers are bigints. */
  readonly rows: readonly (readonly Cell[])[]
  /** Fewer than were to be skipped, if the rows ended before. */
  readonly skipped: number
  /** Whether the limit on rows or on bytes left rows out. */
  readonly more: boolean
}

export type Outcome = { readonly result: Result } | { readonly kind: FailureKind; readonly problem: Problem }

export interface Report {
  readonly outcome: Outcome
  /** The process holds so much memory that it must be ended. */
  readonly isSpent: boolean
}
