import { type Db, MongoClient } from 'mongodb'
import { expect, onTestFinished, test } from 'vitest'
import { exampleWith, STATE } from '../src/compat/farm-data/testing/config-files.ts'
import { services, uniqueName } from '../src/storage/testing/services.ts'
import { SHOP, Workspace } from './support/workspace.ts'

const url = services().MONGODB_URL as string

function newDatabase(): Db {
  const client = new MongoClient(url)
  const database = client.db(uniqueName())
  onTestFinished(async () => {
    await database.dropDatabase()
    await client.close()
  })
  return database
}

/** The fields of each index but `_id`, by collection. */
async function indexesIn(database: Db): Promise<Record<string, string[]>> {
  const found: Record<string, string[]> = {}
  for (const collection of await database.collections()) {
    found[collection.collectionName] = (await collection.indexes())
      .filter(({ name }) => name !== '_id_')
      .map(({ key, unique }) => Object.keys(key).join('+') + (unique ? ' unique' : ''))
      .sort()
  }
  return found
}

test('creates the three kinds of index for a Farm Data file, and only those that are missing', async () => {
  const database = newDatabase()
  const edits = { [STATE]: { url: { type: 'file', path: 'url' }, database: database.databaseName } }
  const workspace = new Workspace({ 'farm/config.json': exampleWith(edits), 'farm/url': `${url}\n` })
  expect((await workspace.run('indexer -c farm --dry-run')).status).toBe(0)
  expect(await indexesIn(database)).toEqual({})

  await database.collection('__sink_library_loans_members').createIndex({ 'value.id': 1 }, { name: 'theirs' })
  const { status, stdout } = await workspace.run('indexer -c farm')
  expect(status).toBe(0)
  expect(stdout).toContain('  created {"__pk":1} unique\n  exists  {"value.id":1}\n')
  expect(stdout).toContain('Created 8 of 9 indexes on 3 collections.')
  expect(await indexesIn(database)).toEqual({
    __sink_library_loans_members: ['__pk unique', 'dependency.loans.__pk', 'value.id'],
    __sink_library_loans_loans: [
      '__pk unique',
      'dependency.books.__pk',
      'value.isbn+value.copy',
      'value.memberId',
    ],
    __sink_library_loans_books: ['__pk unique', 'value.isbn+value.copy'],
  })
  expect((await workspace.run('indexer -c farm')).stdout).toContain('Created 0 of 9 indexes')
})

test('does the same for a millrace.yaml, without a broker', async () => {
  const database = newDatabase()
  const storage = `
log: { type: kafka, brokers: [kafka.invalid] }
store: { type: mongodb, url: "\${STORE_URL}", database: ${database.databaseName} }`
  const workspace = new Workspace({
    'millrace.yaml': SHOP.replace('    from:', '    mode: key-only\n    from:') + storage,
  })
  expect(await workspace.run('indexer', { env: { STORE_URL: url } })).toMatchObject({ status: 0, stderr: '' })
  expect(await indexesIn(database)).toEqual({
    __sink_customer360_customers: ['__pk unique', 'dependency.orders.__pk', 'value.id'],
    __sink_customer360_orders: ['__pk unique', 'value.customerId'],
  })
})

test('explains a refused log-in, and shows no password', async () => {
  const wrong = url.replace(/\/\/(.*@)?/, '//nobody:hunter2@')
  const workspace = new Workspace({ 'config.json': exampleWith({ [`${STATE}/url`]: wrong }) })
  const { status, stdout, stderr } = await workspace.run('indexer -c .')
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' })
  expect(stderr).toContain('mongodb-credentials')
  expect(stderr).not.toContain('hunter2')
})
