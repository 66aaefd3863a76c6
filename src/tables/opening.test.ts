import { chmodSync, mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { systemClock } from '../model/clock.ts'
import { openSqliteStorage } from '../storage/sqlite/sqlite-storage.ts'
import { TABLES_FILE } from './file/name.ts'
import { TableFile } from './file/table-file.ts'
import { declared, TablesRig } from './testing/rig.ts'

function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

const modeOf = (...path: string[]): number => statSync(join(...path)).mode & 0o777

test.each([
  ['millrace.db', (folder: string) => openSqliteStorage(folder, systemClock)],
  [TABLES_FILE, (folder: string) => TableFile.open(folder)],
])(
  'a new data folder and its %s are closed to others, and an old folder is left alone',
  async (name, open) => {
    const old = newFolder()
    chmodSync(old, 0o755)
    const fresh = join(old, 'data')
    const opened = [await open(fresh), await open(old)]
    const modes = [modeOf(fresh), modeOf(fresh, name), modeOf(fresh, `${name}-wal`)]
    await Promise.all(opened.map((each) => each.close()))
    expect(modes.map((mode) => mode & 0o007)).toEqual([0, 0, 0])
    expect(modeOf(old)).toBe(0o755)
  },
)

test('a start on a full disk gives the place, the cause and the fix', async () => {
  const rig = new TablesRig()
  const file = await TableFile.open(rig.folder)
  // SQLite gives the same error for a file that may not grow.
  file.database.exec('PRAGMA max_page_count = 1')
  const opening = vi.spyOn(TableFile, 'open').mockResolvedValueOnce(file)
  onTestFinished(() => opening.mockRestore())
  await expect(rig.open({ declarations: [declared('readings')] })).rejects.toMatchObject({
    problems: [
      {
        place: rig.folder,
        cause: expect.stringContaining('disk is full'),
        fix: expect.stringContaining('with room'),
      },
    ],
  })
})
