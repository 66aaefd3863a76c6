import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { manifestOf, pack } from '../../src/project/backup/archive.ts'
import { DATA_FILES } from '../../src/project/backup/data-files.ts'
import { FORMAT } from '../../src/storage/mongodb/layout.ts'
import { SHOP, Workspace } from '../support/workspace.ts'
import { keptPath, keptVersions, unpackFolder } from './files.js'
import { keptJson } from './kept-site.ts'

const LATEST = keptVersions().at(-1)
/** Where SQLite's header has it. */
const VERSION_AT = 60

function withKeptData(): Workspace {
  const space = new Workspace({ 'millrace.yaml': `${SHOP}mqtt: { port: 0 }\n` })
  unpackFolder(keptPath(LATEST, 'embedded', 'data'), space.path('.millrace'))
  return space
}

function makeNewer(path: string): void {
  const bytes = readFileSync(path)
  bytes.writeUInt32BE(99, VERSION_AT)
  writeFileSync(path, bytes)
}

/** Locks hold nothing. */
function contentOf(space: Workspace): Record<string, string> {
  const names = readdirSync(space.path('.millrace')).filter((name) => !name.endsWith('.lock'))
  return Object.fromEntries(names.map((name) => [name, readFileSync(space.path(`.millrace/${name}`), 'hex')]))
}

test('the latest fixture has the formats of today, or else `npm run formats` is due', () => {
  const space = withKeptData()
  for (const [name, { version }] of DATA_FILES)
    expect(readFileSync(space.path(`.millrace/${name}`)).readUInt32BE(VERSION_AT), name).toBe(version)
  const tables = keptJson(LATEST, 'cluster', 'mongodb.json').find(({ name }) => name === '__millrace_tables')
  expect(tables.documents[0].format).toEqual({ $numberInt: `${FORMAT}` })
})

test.each([
  ['millrace.db', 'run --until-idle'],
  ['tables.db', 'run --until-idle'],
  ['tables.db', 'backup copy'],
])('a newer %s is refused by `%s`, and all data stays as it is', async (name, command) => {
  const space = withKeptData()
  makeNewer(space.path(`.millrace/${name}`))
  const before = contentOf(space)
  const { status, stderr } = await space.run(command)
  expect(stderr).toMatch(
    new RegExp(`${name} newer-data: this data has format 99, .* format \\d+\\.\\s+Upgrade Millrace\\.\\n$`),
  )
  expect(status).toBe(1)
  expect(contentOf(space)).toEqual(before)
})

test('a newer backup is refused, and replaces nothing', async () => {
  const [space, newer] = [withKeptData(), withKeptData().path('.millrace')]
  makeNewer(`${newer}/tables.db`)
  const pieces: Buffer[] = []
  for await (const piece of pack(newer, await manifestOf(newer, [...DATA_FILES.keys()], 0), {}))
    pieces.push(piece)
  space.write('newer-data', Buffer.concat(pieces))
  space.write('newer-frames', 'Millrace backup, format 99\n')
  const before = contentOf(space)
  for (const file of ['newer-data', 'newer-frames']) {
    const { status, stderr } = await space.run(`restore ${file} --replace`)
    expect(stderr).toMatch(/^\S+ newer-backup: .* format 99, .* format \d+\.\s+Upgrade Millrace\.\n$/)
    expect(status).toBe(1)
    expect(contentOf(space)).toEqual(before)
  }
})
