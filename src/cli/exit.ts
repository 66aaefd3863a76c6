import { CommanderError } from 'commander'
import { formatProblem, MillraceError, messageOf } from '../model/problem.ts'
import type { LoadedFile } from '../project/load.ts'
import type { Terminal } from './terminal.ts'

export const EXIT = { done: 0, failed: 1, usage: 2, rejected: 3 } as const

/** Says why a command failed, and gives its exit status. */
export function explainFailure(error: unknown, terminal: Terminal): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage
  if (error instanceof MillraceError) {
    terminal.remark(error.problems.flatMap((problem) => formatProblem(problem).split('\n')))
    const misnamed = error.problems.some(({ code }) => code.startsWith('unknown-'))
    return error.kind === 'usage' || error.kind === 'project' || misnamed ? EXIT.usage : EXIT.failed
  }
  if (terminal.signal.aborted) terminal.remark(['interrupted: the command was stopped before it was done.'])
  else {
    // An error of the system has a code, and its message says it all. Any other is a fault of ours.
    const stack = error instanceof Error && !('code' in error) ? error.stack : undefined
    terminal.remark(`failed: ${stack ?? messageOf(error)}`.split('\n'))
  }
  return EXIT.failed
}

/** The error in the terms of the project's file. */
export function reworded(error: unknown, { reword }: LoadedFile): unknown {
  if (!reword || !(error instanceof MillraceError)) return error
  return new MillraceError(error.kind, ...error.problems.map(reword))
}
