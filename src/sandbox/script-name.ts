import { relative, resolve, sep } from 'node:path'

/** As places in errors give it: from the project's folder, and alike on every system. */
export function scriptName(path: string, folder: string): string {
  return relative(folder, resolve(folder, path)).replaceAll(sep, '/')
}
