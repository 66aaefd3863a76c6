import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { CHECKOUT } from '../support/clone.ts'
import { Workspace } from '../support/workspace.ts'

const pagesIn = (folder: string): string[][] =>
  readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')])

test('docs/reference is fresh (if not, run `npm run schema`)', async () => {
  const space = new Workspace({})
  const script = join(CHECKOUT, 'scripts', 'reference', 'main.js')
  expect(await space.run([space.folder], { script })).toMatchObject({ status: 0 })
  expect(pagesIn(join(CHECKOUT, 'docs', 'reference'))).toEqual(pagesIn(space.folder))
})

test('every setting has a meaning (if not, describe it in its schema)', () => {
  const page = readFileSync(join(CHECKOUT, 'docs', 'reference', 'settings.md'), 'utf8')
  const rows = page.split('\n').filter((line) => line.startsWith('| `'))
  expect(rows).not.toEqual([])
  expect(rows.filter((row) => /\| +\|$/.test(row))).toEqual([])
})
