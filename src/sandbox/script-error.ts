import { relative, resolve, sep } from 'node:path'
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

/** As places in errors give it: from the project's folder, and alike on every system. */
export function scriptName(path: string, folder: string): string {
  return relative(folder, resolve(folder, path)).replaceAll(sep, '/')
}
