import type { FailureKind, MillraceError } from '../../model/problem.ts'

/** By the code of a problem. The first two are FairCom's. */
const CODES: Readonly<Record<string, number>> = {
  'table-exists': 12020,
  'unknown-session': 12031,
  'bad-log-in': 90007,
}

const CODES_OF_KINDS: Readonly<Record<FailureKind, number>> = {
  usage: 90001,
  project: 90001,
  'not-found': 90002,
  conflict: 90003,
  'too-large': 90004,
  unavailable: 90005,
  failed: 90006,
}

export interface Failure {
  readonly errorCode: number
  readonly errorMessage: string
}

export function failureOf({ kind, problems }: MillraceError): Failure {
  const sentences = problems.flatMap(({ place, cause, fix }) => [place && `${place}:`, cause, fix])
  return {
    errorCode: CODES[problems[0]?.code ?? ''] ?? CODES_OF_KINDS[kind],
    errorMessage: sentences.filter(Boolean).join(' '),
  }
}

/** For what HTTP refuses before an action is known, and for faults of ours. */
export function refusalFields(errorMessage: string, status: number): object {
  const kind = status === 413 ? 'too-large' : status >= 500 ? 'failed' : 'usage'
  return { result: {}, errorCode: CODES_OF_KINDS[kind], errorMessage }
}
