// Runs the commands that are marked `needs=postgres`, with a database of the test's own in place of the page's "shop".

import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { openSite } from '../../src/sources/postgres/testing/site.ts'
import { Workspace } from '../support/workspace.ts'
import { callsIn } from './command-lines.ts'
import { PAGES, stepsOf } from './pages.ts'

const SHOP = [
  'CREATE TABLE customers (id int PRIMARY KEY, name text)',
  'CREATE TABLE orders (id int PRIMARY KEY, customer_id int REFERENCES customers (id))',
  "INSERT INTO customers VALUES (1, 'Harbour Books')",
  'INSERT INTO orders VALUES (7, 1)',
]
const DOCUMENT = '{"id":1,"name":"Harbour Books","orders":[{"id":7,"customer_id":1}]}'

const pages = PAGES.map(({ path, blocks }) => ({
  path,
  steps: blocks.filter(({ marks }) => marks.needs === 'postgres').flatMap(stepsOf),
})).filter(({ steps }) => steps.length > 0)

test.each(pages)('$path works as it says with PostgreSQL', async ({ steps }) => {
  const site = await openSite()
  onTestFinished(() => site.remove())
  for (const statement of SHOP) await site.sql(statement)
  const own = (word: string): string =>
    word.startsWith('postgres://') ? site.settings.url : word === 'shop' ? site.database : word
  let space = new Workspace({})
  for (const { command } of steps) {
    const [, folder] = /^cd (\S+) &&/.exec(command) ?? []
    if (folder) space = projectIn(space, folder)
    const [args] = callsIn(command)
    if (args.join(' ') === 'run') {
      const { url } = await space.serve()
      const document = () => fetch(`${url}/v1/views/customers360/1`).then((reply) => reply.text())
      await expect.poll(document).toBe(DOCUMENT)
    } else expect(await space.run(args.map(own)), command).toMatchObject({ status: 0 })
  }
})

function projectIn(space: Workspace, folder: string): Workspace {
  const files = ['millrace.yaml', '.env'].map((name) => [name, space.read(join(folder, name))])
  return new Workspace(Object.fromEntries(files))
}
