import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { folderWith } from '../compat/farm-data/testing/config-files.ts'
import { tracingFiles } from '../formats/text-file.ts'
import { silentLogger } from '../model/logger.ts'
import { readAll } from '../storage/testing/messages.ts'
import { remember } from './found-streams.ts'
import { inspected, loadFile } from './load.ts'
import { Project } from './project.ts'

test('while a source is away, imports are watched, and a script runs as it was at the start', async () => {
  const database = createServer((socket) => socket.destroy())
  await once(database.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void database.close())
  const folder = folderWith({
    'millrace.yaml': `
connections:
  shop: { type: postgres, url: "postgres://millrace@127.0.0.1:${database.address().port}/shop" }
sources:
  shop: { type: postgres, connection: shop, tables: [items] }
processors:
  mark: { from: items, to: marked, script: ./mark.js }`,
    'mark.js': "import { mark } from './lib.js'\nexport default ({ key }) => [{ key, payload: { mark } }]",
    'lib.js': 'export const mark = 1',
  })
  const watched = new Set<string>()
  const loaded = await tracingFiles(watched, async () => inspected(await loadFile(folder), 'warn'))
  expect([...watched]).toContainEqual(expect.stringMatching(/lib\.js$/))
  const open = () => Project.open(loaded.blueprint, loaded.dataFolder, silentLogger)
  const earlier = await open()
  const found = new Map([
    ['shop', [{ name: 'items', key: ['id'], fields: [], origin: ['public', 'items', 'at hand'] }]],
  ])
  await remember(found, earlier.context.runtime.storage).finally(() => earlier.close())

  const project = await open()
  onTestFinished(() => project.close())
  expect(project.blueprint.found).toEqual(found)
  await project.start(() => {})
  writeFileSync(join(folder, 'lib.js'), 'export const mark = 2')
  const { storage } = project.context.runtime
  const item = { stream: 'items', key: '{"id":1}', payload: '{"op":"c","before":null,"after":{"id":1}}' }
  await storage.commit({ writes: [], messages: [item] })
  await expect.poll(() => readAll(storage.log, ['marked'])).toHaveLength(1)
  expect(await readAll(storage.log, ['marked'])).toMatchObject([{ payload: '{"mark":1}' }])
})
