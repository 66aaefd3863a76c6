import { expect, test } from 'vitest'
import { WAREHOUSE } from './support/infor.ts'
import { parseLines, Workspace } from './support/workspace.ts'

test("a view hides the records with the indicator's value, and is rebuilt when that changes", async () => {
  const workspace = new Workspace({ 'millrace.yaml': WAREHOUSE })
  const shown = async () => parseLines((await workspace.run('dump shelf')).stdout).map(({ status }) => status)
  await workspace.send(
    'Stock',
    ['D', 'X', true].map((status, id) => ({ id, status })),
  )
  expect(await shown()).toEqual(['X', true])
  workspace.write('millrace.yaml', WAREHOUSE.replace('value: D', 'value: X'))
  expect(await shown()).toEqual(['D', true])
})

test('`check` gives the place, the cause and the fix of a path that cannot work', async () => {
  const project = 'streams:\n  Stock:\n    key: id\n    IdentifierPaths: [$.id]\n    VariationPath: $..v\n'
  const { status, stderr } = await new Workspace({ 'millrace.yaml': project }).run('check')
  expect(status).toBe(2)
  expect(stderr).toMatch(/millrace\.yaml:4:\d+ both-spellings: .*"key".*\n.*Remove one/)
  expect(stderr).toMatch(/millrace\.yaml:5:\d+ bad-json-path: .*\n.*\$\.name/)
})
