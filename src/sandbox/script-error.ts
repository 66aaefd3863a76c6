import { MillraceError, type Problem } from '../model/problem.ts'

/** A script that cannot be compiled or loaded. */
export class ScriptError extends MillraceError {
  /** The absolute paths that were read or looked for. A change to one of them may mend the script. */
  readonly files: readonly string[]

  constructor(files: readonly string[], ...problems: Problem[]) {
    super('project', ...problems)
    this.files = files
  }
}
