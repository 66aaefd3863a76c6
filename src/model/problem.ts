import type { Path } from './json.ts'

/** Something that the user can put right: where it is, why it is wrong, and what to do. */
export interface Problem {
  /** A stable name, such as `unknown-stream`. */
  readonly code: string
  /** Such as `millrace.yaml:14:11` or `orders.csv:3`. */
  readonly place?: string | undefined
  readonly cause: string
  readonly fix?: string | undefined
}

/** A problem in settings, found by code that knows the path to the setting but not the file. */
export interface Finding extends Omit<Problem, 'place'> {
  readonly path: Path
  /** A warning does not stop the project. */
  readonly warning?: boolean | undefined
  /** An outside system is away. That fails `check`, while `run` warns and waits for it. */
  readonly outage?: boolean | undefined
}

export type Report = (finding: Finding) => void

/** Lets a check of one part of the settings report paths that begin at that part. */
export function reportUnder(report: Report, ...prefix: Path): Report {
  return (finding) => report({ ...finding, path: [...prefix, ...finding.path] })
}

export function formatProblem({ place, code, cause, fix }: Problem): string {
  return `${place ? `${place} ` : ''}${code}: ${cause}${fix ? `\n  ${fix}` : ''}`
}

/** Decides the exit status of a command and the status of an HTTP reply. */
export type FailureKind =
  'usage' | 'project' | 'not-found' | 'conflict' | 'too-large' | 'unavailable' | 'failed'

/** A failure that is explained to the user. Any other error is a fault of ours or of the machine. */
export class MillraceError extends Error {
  override readonly name = 'MillraceError'
  readonly kind: FailureKind
  readonly problems: readonly Problem[]

  constructor(kind: FailureKind, ...problems: Problem[]) {
    super(problems.map(formatProblem).join('\n'))
    this.kind = kind
    this.problems = problems
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Ends a switch that covers every member of a union. */
export function unreachable(value: never): never {
  throw new Error(`Unhandled case: ${JSON.stringify(value)}`)
}
