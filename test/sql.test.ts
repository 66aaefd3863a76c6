import { execFileSync } from 'node:child_process'
import { expect, onTestFinished, test } from 'vitest'
import { Client } from '../src/compat/faircom/testing/site.ts'
import { post } from './support/http.ts'
import { Workspace } from './support/workspace.ts'

const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n'

function livingProcesses(): { pid: number; parent: number }[] {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => state !== undefined && !state.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }))
}

test('SQL is a route and a command, and no query outlives kill -9', async () => {
  const project = 'tables: { readings: {} }\nlimits: { sqlRows: 1, sqlTime: 5m }'
  const workspace = new Workspace({ 'millrace.yaml': project })
  const { server, url } = await workspace.serve()
  const client = await new Client(url).logIn()
  await client.run('insertRecords', { tableName: 'readings', sourceData: [{ source_payload: { a: 1 } }, {}] })
  const exact = await post(`${url}/v1/sql`, '{"query":"SELECT :n + 1 AS n","params":{"n":9007199254740993}}')
  expect(exact.text).toBe('{"columns":["n"],"rows":[{"n":9007199254740994}],"more":false}')

  const endless = post(`${url}/v1/sql`, JSON.stringify({ query: ENDLESS })).catch(() => 'cut off')
  const children = () => livingProcesses().filter(({ parent }) => parent === server.child.pid)
  // A second process is started only while the first is busy.
  await expect.poll(() => post(`${url}/v1/sql`, '{"query":"SELECT 1"}').then(children)).toHaveLength(2)
  const pids = children().map(({ pid }) => pid)
  const survivors = () => livingProcesses().filter(({ pid }) => pids.includes(pid))
  onTestFinished(() => {
    for (const { pid } of survivors()) process.kill(pid, 'SIGKILL')
  })
  await server.stop('SIGKILL')
  expect(await endless).toBe('cut off')
  await expect.poll(survivors).toEqual([])

  const query = 'SELECT id, source_payload FROM readings WHERE id >= :from'
  expect(await workspace.run(['sql', query, '--params', '{"from":1}'])).toMatchObject({
    status: 0,
    stdout: 'id  source_payload\n--  --------------\n 1  {"a":1}\n',
    stderr: expect.stringContaining('cut after 1 row'),
  })
})
