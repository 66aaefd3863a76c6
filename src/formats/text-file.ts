import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { formatBytes } from '../model/bytes.ts'
import { MillraceError, messageOf } from '../model/problem.ts'

const FILE_BYTES_MAX = 2 ** 20

/** Those of each `tracingFiles` in progress. */
const traces = new Set<Set<string>>()

/** Adds to `files` the absolute path of every file that is noted while `load` works, also if that fails. */
export async function tracingFiles<Result>(files: Set<string>, load: () => Promise<Result>): Promise<Result> {
  traces.add(files)
  try {
    return await load()
  } finally {
    traces.delete(files)
  }
}

/** Says that the project being loaded depends on a file, or on its absence. `readText` does so by itself. */
export function noteFile(path: string): void {
  for (const files of traces) files.add(resolve(path))
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

/** Reads a small text file as editors save it: UTF-8 or UTF-16, with or without a byte order mark. */
export function readText(path: string): string {
  const refuse = (cause: string, fix: string): MillraceError =>
    new MillraceError('project', { code: 'unreadable-file', place: path, cause, fix })
  noteFile(path)
  if (statSync(path).size > FILE_BYTES_MAX) {
    throw refuse(
      `the file is larger than ${formatBytes(FILE_BYTES_MAX)}.`,
      'Check that it is the right file.',
    )
  }
  try {
    const bytes = readFileSync(path)
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch (error) {
    throw error instanceof TypeError
      ? refuse('the file is neither UTF-8 nor UTF-16.', 'Save it as UTF-8.')
      : refuse(`the file cannot be read: ${messageOf(error)}.`, 'Check its permissions.')
  }
}

/** Without a byte order mark, the zero half of the first ASCII character tells. */
function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xfe || first === 0) return 'utf-16be'
  return first === 0xff || second === 0 ? 'utf-16le' : 'utf-8'
}
