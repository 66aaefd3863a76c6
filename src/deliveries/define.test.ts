import { expect, test } from 'vitest'
import { formatProblem, MillraceError } from '../model/problem.ts'
import { describeBlueprint } from '../project/blueprint.ts'
import { loadSettings } from '../project/load.ts'

const PROJECT = {
  connections: {
    db: { type: 'sqlite', path: 'unused.db' },
    hook: { type: 'webhook', url: 'http://127.0.0.1:1/', secret: 'a secret that is long enough' },
    snow: {
      type: 'snowflake',
      account: 'a-b',
      user: 'u',
      privateKey: 'k.pem',
      database: 'd',
      schema: 's',
      url: 'http://127.0.0.1:1',
    },
  },
  streams: { orders: { key: 'id', variation: 'v', fields: { name: 'string' } }, notes: { key: 'id' } },
  views: {
    'shop.view': { from: 'orders' },
    heads: { graph: { nodes: [{ id: 'orders' }, { id: 'notes' }] } },
  },
}

function load(delivery: object, name = 'out') {
  const deliveries = { [name]: { from: 'orders', connection: 'db', ...delivery } }
  return loadSettings({ ...PROJECT, deliveries } as never)
}

async function problemsOf(delivery: object, name?: string): Promise<string[]> {
  const error = await load(delivery, name).catch((thrown) => thrown)
  return error instanceof MillraceError ? error.problems.map(formatProblem) : []
}

test.each([
  [{ connection: 'dbb' }, /out\.connection unknown-connection.*\n.*Did you mean "db"/],
  [{ from: 'no name' }, /out\.from bad-name/],
  [{ connection: 'snow', method: 'upsert' }, /out\.method unsupported-method: Snowflake takes no upsert/],
  [{ from: 'heads' }, /out\.method unsupported-method.*several HEADs/],
  [{ mode: 'merge' }, /out\.mode unsupported-method/],
  [{ method: 'insert', onDelete: 'delete' }, /out\.onDelete unsupported-method/],
  [{ connection: 'hook', method: 'upsert', onDelete: 'delete' }, /out\.onDelete unsupported-method/],
  [{ columns: { id: 'other' } }, /out\.columns\.id contested-column/],
  [{ columns: { v: 'other' } }, /out\.columns\.v contested-column/],
  [{ columns: { _deleted: 'other' } }, /out\.columns\._deleted contested-column/],
  [{ columns: { a: 'b..c' } }, /out\.columns\.a .*empty step/],
  [{ where: { a: { $like: 1 } } }, /out\.where\.a\.\$like unknown-operator/],
  [{ batchSize: 0 }, /out\.batchSize/],
])('%j is refused at its place', async (delivery, problem) => {
  expect((await problemsOf(delivery)).filter((each) => !each.includes('(warning)'))).toEqual([
    expect.stringMatching(problem),
  ])
})

test('a delivery needs a name of its own, and one that can name a stage', async () => {
  expect(await problemsOf({}, 'heads')).toEqual([expect.stringContaining('duplicate-name')])
  expect(await problemsOf({}, 'a/b')).toEqual([expect.stringContaining('bad-name')])
})

test('a misspelt stream or field is pointed out', async () => {
  expect((await load({ columns: { a: 'nmae', b: 'other' } })).warnings).toMatchObject([
    { fix: 'Did you mean "name"?' },
  ])
  expect((await load({ from: 'ordres' })).warnings).toMatchObject([{ code: 'unknown-stream' }])
})

test('a connection with a fault is not also called unknown', async () => {
  const project = {
    connections: { db: { type: 'postgres' } },
    deliveries: { out: { from: 'a', connection: 'db' } },
  }
  await expect(loadSettings(project as never)).rejects.toMatchObject({
    problems: [{ place: expect.stringContaining('connections.db') }],
  })
})

test.each([
  [
    { from: 'shop.view', where: { total: { $gt: 5 } }, columns: { order_id: 'id' } },
    [
      'delivery out (upsert) writes the stream shop.view to "shop_view" in db (SQLite)',
      '  only where total > 5',
      '  columns: order_id = id',
      '  one row for each order_id: that with the highest _variation, which follows the order of arrival',
      '  a delete sets _deleted',
    ],
  ],
  [
    { connection: 'hook' },
    [
      'delivery out (insert) writes the stream orders to hook (a webhook)',
      '  every change is appended, in order',
    ],
  ],
])('`check` says what %j does', async (delivery, lines) => {
  const described = describeBlueprint((await load(delivery)).blueprint)
  expect(described.slice(-lines.length - 1, -1)).toEqual(lines)
})
