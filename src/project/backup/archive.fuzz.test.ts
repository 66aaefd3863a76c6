import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { folderWith } from '../../compat/farm-data/testing/config-files.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { STORAGE_FORMAT } from '../../storage/sqlite/schema.ts'
import { outcomeOf, withSlips } from '../testing/slips.ts'
import { unpack } from './archive.ts'
import { FIRST_LINE, Framer } from './frames.ts'

/** As much of a database as unpacking looks at. */
const DATA = Buffer.alloc(100, 'data')
DATA.writeUInt32BE(STORAGE_FORMAT.version, 60)
DATA.writeUInt32BE(STORAGE_FORMAT.applicationId, 68)
const MANIFEST = {
  time: '2026-01-05T00:00:00.000Z',
  millrace: '0.1.0',
  files: [{ name: 'millrace.db', bytes: DATA.length }],
}

async function backupOf(manifest: object, cut = 50): Promise<Buffer> {
  const framer = new Framer()
  const frames = [FIRST_LINE]
  for (const piece of [Buffer.from(JSON.stringify(manifest)), DATA.subarray(0, cut), DATA.subarray(cut)])
    frames.push(await framer.frameOf(piece))
  return Buffer.concat(frames)
}

/** What it takes must be all that was packed. */
async function tryUnpacking(backup: Buffer, folder: string): Promise<string> {
  const into = mkdtempSync(join(folder, 'into'))
  writeFileSync(join(folder, 'backup'), backup)
  const unpacking = unpack(join(folder, 'backup'), into, {}).then(({ time, millrace }) => {
    expect(readFileSync(join(into, 'millrace.db'))).toEqual(DATA)
    expect([typeof time, typeof millrace]).toEqual(['string', 'string'])
  })
  return outcomeOf(unpacking)
}

test('a backup with any bytes changed, added or lost is refused', async () => {
  const [folder, whole] = [folderWith({}), await backupOf(MANIFEST)]
  const damage = fc.tuple(
    fc.noBias(fc.nat(whole.length)),
    fc.nat(whole.length),
    fc.uint8Array({ maxLength: 4 }),
  )
  await fc.assert(
    fc.asyncProperty(damage, fc.boolean(), async ([at, lost, added], keepsLength) => {
      const rest = whole.subarray(at + (keepsLength ? added.length : lost))
      const backup = Buffer.concat([whole.subarray(0, at), added, rest])
      expect(await tryUnpacking(backup, folder)).toBe(backup.equals(whole) ? 'ok' : 'refused')
    }),
    fuzzing(40),
  )
})

test('sound frames give the same data however it is split, or an odd manifest is refused', async () => {
  const folder = folderWith({})
  await fc.assert(
    fc.asyncProperty(withSlips(MANIFEST), fc.nat(DATA.length - 1), async (manifest, cut) => {
      expect(await tryUnpacking(await backupOf(MANIFEST, cut), folder)).toBe('ok')
      await tryUnpacking(await backupOf(manifest, cut), folder)
    }),
    fuzzing(20),
  )
})
