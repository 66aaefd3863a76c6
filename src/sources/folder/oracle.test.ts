import { renameSync, rmSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { csv, FolderRig } from './testing/rig.ts'

const FORMATS = [
  (ids: number[]) => csv(...ids),
  (ids: number[]) => gzipSync(csv(...ids)),
  (ids: number[]) => JSON.stringify(ids.map((id) => ({ id }))),
  (ids: number[]) => ids.map((id) => `{"id":${id}}`).join('\n'),
]

const name = fc.constantFrom('a', 'b', 'c', 'd')
const deed = fc.record({
  kind: fc.constantFrom('write', 'append', 'touch', 'rename', 'remove'),
  name,
  to: name,
  format: fc.constantFrom(...FORMATS),
  count: fc.integer({ min: 1, max: 3 }),
})
const round = fc.record({
  deeds: fc.array(deed, { maxLength: 3 }),
  restarts: fc.boolean(),
  crashes: fc.array(fc.nat(30), { maxLength: 3 }),
})

test('every record that stays in the folder long enough is taken once, through changes and crashes', async () => {
  const property = fc.asyncProperty(fc.array(round, { minLength: 4, maxLength: 8 }), async (rounds) => {
    const rig = await FolderRig.open({ keyless: true }, { settle: '500ms' })
    const files = new Map<string, { ids: number[]; format: (typeof FORMATS)[number] }>()
    const expected = new Set<number>()
    let lastId = 0
    for (const { deeds, restarts, crashes } of rounds) {
      for (const { kind, name, to, format, count } of deeds) {
        const file = files.get(name)
        const fresh = Array.from({ length: count }, () => ++lastId)
        if (!file || kind === 'write' || kind === 'append') {
          const next =
            file && kind === 'append' ? { ...file, ids: [...file.ids, ...fresh] } : { ids: fresh, format }
          files.set(name, next)
          rig.write(name, next.format(next.ids))
        } else if (kind === 'touch') rig.touch(name)
        else {
          files.delete(name)
          if (kind === 'remove') rmSync(rig.path(name))
          else {
            renameSync(rig.path(name), rig.path(to))
            files.set(to, file)
          }
        }
      }
      if (restarts) await rig.restart()
      let steps = 0
      await rig.idle(() => crashes.includes(steps++))
      for (const { ids } of files.values()) for (const id of ids) expected.add(id)
      expect((await rig.ids()).sort()).toEqual([...expected].sort())
    }
  })
  await fc.assert(property, {
    seed: Number(process.env.FOLDER_SEED ?? 1),
    numRuns: Number(process.env.FOLDER_TRIALS ?? 20),
  })
})
