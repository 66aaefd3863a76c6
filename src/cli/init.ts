import { writeFromDatabase } from '../authoring/from-database/init.ts'
import { writeStarter } from '../authoring/init.ts'
import { MillraceError } from '../model/problem.ts'
import type { Terminal } from './terminal.ts'

export interface InitOptions {
  readonly from?: string
  readonly root?: string
}

export async function init(
  path: string | undefined,
  { from, root }: InitOptions,
  terminal: Terminal,
): Promise<void> {
  if (from === undefined && root !== undefined) {
    const fix = "Name the database too, as in --from 'postgres://user:password@host/database'."
    throw new MillraceError('usage', { code: 'bad-option', cause: '--root goes only with --from.', fix })
  }
  if (path?.includes('://')) {
    const fix = 'To start from a database, put --from before its URL.'
    throw new MillraceError('usage', {
      code: 'bad-option',
      cause: 'a URL is given in place of a folder.',
      fix,
    })
  }
  const { folder, written, kept, commands, warnings } = await (from === undefined
    ? writeStarter(path ?? '.')
    : writeFromDatabase(path ?? '.', from, root))
  for (const warning of warnings) terminal.warn(warning)
  const enter = folder === '.' ? [] : [`cd ${/^[\w./-]+$/.test(folder) ? folder : JSON.stringify(folder)}`]
  await terminal.print([
    ...written.map((file) => `Wrote ${file}`),
    ...kept.map((file) => `Kept  ${file}, which was already there`),
    '',
    'Try, with npx in front if Millrace is not installed globally:',
    ...[...enter, ...commands].map((command) => `  ${command}`),
  ])
}
