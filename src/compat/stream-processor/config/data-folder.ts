import { createHash } from 'node:crypto'
import { accessSync, constants, existsSync, lstatSync, mkdirSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { MillraceError } from '../../../model/problem.ts'

/**
 * The usual folder, unless it cannot be written, as when the configuration is mounted. A temporary one will then do:
 * the position is in the consumer group, and Mia too loses its in-memory caches when it ends.
 */
export function writableDataFolder(usual: string): string {
  if (isWritable(existsSync(usual) ? usual : dirname(usual))) return usual
  const user = process.getuid?.()
  const digest = createHash('sha256')
    .update(`${user} ${resolve(usual)}`)
    .digest('hex')
  const folder = join(tmpdir(), `millrace-${digest.slice(0, 16)}`)
  try {
    mkdirSync(folder, { mode: 0o700 })
  } catch {
    // It is there already, or else opening the data will tell, unless --data names another.
  }
  const owner = lstatSync(folder, { throwIfNoEntry: false })?.uid
  if (owner === undefined || user === undefined || owner === user) return folder
  throw new MillraceError('project', {
    code: 'no-data-folder',
    cause: `${usual} cannot be written, and ${folder} belongs to another user.`,
    fix: 'Set TMPDIR to a folder of your own.',
  })
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK)
    return true
  } catch {
    return false
  }
}
