import { once } from 'node:events'
import { renameSync, rmSync } from 'node:fs'
import { request } from 'node:http'
import { createServer } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { begin, get, post, replyOf } from './support/http.ts'
import { connect, idsIn, STREAMING } from './support/infor.ts'
import { Workspace } from './support/workspace.ts'

const CHAIN = `
streams:
  orders: { key: id }
processors:
  mark: { from: orders, to: marked, script: ./mark.ts }
views:
  latest: { from: marked }
`
const MARK = `
import { mark } from './lib/mark.js'
export default ({ key, payload }: any) => [{ key, payload: { ...payload, after: { ...payload.after, mark } } }]
`
const marking = (mark) => `export const mark = ${JSON.stringify(mark)}`

const GUARDED = `
server: { token: "\${TOKEN}" }
streams:
  orders: { key: id }
`
const bearer = (token) => ({ authorization: `Bearer ${token}` })

test('edits are taken or refused under load, and each record goes through once', async () => {
  const database = await refusingDatabase()
  const space = new Workspace({ 'millrace.yaml': CHAIN, 'mark.ts': MARK, 'lib/mark.js': marking('first') })
  const { server, url, save, edit } = await watch(space)
  const sent = []
  const send = async (query = '') => {
    const id = sent.length + 1
    sent.push(id)
    const { status, json } = await post(`${url}/v1/streams/orders${query}`, `{"id":${id}}`)
    return { id, status, accepted: json.accepted }
  }
  const markNow = async () => (await get(`${url}/v1/views/latest/${(await send('?wait=true')).id}`)).json.mark
  let isLoaded = true
  const load = ['', '', '?wait=true'].map(async (query) => {
    const replies = new Set()
    while (isLoaded) {
      const { status, accepted } = await send(query)
      replies.add(`${status} ${accepted} ${(await get(`${url}/-/ready`)).status}`)
      await setTimeout(25)
    }
    return [...replies]
  })
  expect(await markNow()).toBe('first')

  expect(await edit('lib/mark.js', marking('second'))).toContain('reloaded after a change to lib/mark.js')
  expect(await markNow()).toBe('second')

  const [broken, { stderr: problems }] = await Promise.all([
    edit('lib/mark.js', "export { mark } from './new.js'"),
    space.run('check'),
  ])
  expect(problems).toContain('new.js')
  expect(broken).toContain(problems)
  expect(broken).toContain('refused the change to lib/mark.js')
  expect(await markNow()).toBe('second')
  expect(await edit('lib/new.js', marking('third'))).toContain('reloaded after a change to lib/new.js"')
  expect(await markNow()).toBe('third')

  // Only its start shows that this cannot run, and by then the old stages have stopped.
  const unstartable = `${CHAIN}
connections:
  shop: { type: postgres, url: "${database.url}" }
  copy: { type: sqlite, path: copy.db }
sources:
  shop: { type: postgres, connection: shop, tables: [items] }
deliveries:
  items-copy: { from: items, connection: copy, table: items, method: upsert }
`
  expect(await edit('millrace.yaml', unstartable)).toMatch(/^types-unknown: .*refused/ms)
  expect(await edit('lib/new.js', marking('fourth'))).toMatch(/^types-unknown: .*refused/ms)
  expect(await markNow()).toBe('third')

  const withView = `${CHAIN}  plain: { from: orders }\n`
  // This edit comes while the next one is being loaded.
  database.onConnection = () => save('millrace.yaml', withView)
  expect(await edit('lib/new.js', marking('fifth'))).toContain('reloaded')
  expect(await markNow()).toBe('fifth')
  expect((await get(`${url}/-/metrics`)).text).toContain('millrace_stage_lag{stage="plain",kind="view"}')

  isLoaded = false
  expect(await Promise.all(load)).toEqual(Array(3).fill(['200 1 200']))
  await markNow()
  expect((await get(`${url}/v1/views/plain/1`)).json).toEqual({ id: 1 })
  for (const stream of ['orders', 'marked', 'latest'])
    expect((await idsIn(url, stream)).sort((a, b) => a - b)).toEqual(sent)
  expect(await server.stop()).toMatchObject({ status: 0, stdout: `Listening on ${url}\n` })
})

test('requests and followers pass from one project to the next, and a new token holds at once', async () => {
  const space = new Workspace({ 'millrace.yaml': GUARDED, '.env': 'TOKEN=one' })
  const { server, url, edit } = await watch(space)
  const orders = `${url}/v1/streams/orders`
  /** Begins a swap, which an upload under way holds open. */
  const swap = async (token, variables) => {
    const upload = request(orders, { method: 'POST', headers: { ...bearer(token), expect: '100-continue' } })
    await once(upload, 'continue')
    const events = await begin(orders, { ...bearer(token), accept: 'text/event-stream' })
    const { closed } = await connect(url + STREAMING, { headers: bearer(token) })
    const told = edit('.env', variables)
    await text(events)
    expect([events.complete, await closed]).toEqual([true, 1001])
    const finish = async (body) => (await replyOf((await once(upload.end(body), 'response'))[0])).json
    return { told, finish }
  }

  const { told, finish } = await swap('one', 'TOKEN=two')
  const waiting = ['one', 'two'].flatMap((token) => [
    post(orders, `{"id":"${token}"}`, bearer(token)).then(({ status }) => status),
    connect(url + STREAMING, { headers: bearer(token) }).then(
      async ({ ask }) => (await ask(['[]']))[0].code,
      ({ message }) => message,
    ),
  ])
  expect((await get(`${url}/-/healthz`)).status).toBe(200)
  expect(await finish('{"id":"slow"}')).toEqual({ accepted: 1, rejected: [] })
  expect(await Promise.all(waiting)).toEqual([401, 'Unexpected server response: 401', 200, 'bad-message'])
  expect(await told).toContain('reloaded after a change to .env')
  const { messages } = (await get(orders, bearer('two'))).json
  expect(messages.map(({ key }) => key.id).sort()).toEqual(['slow', 'two'])

  const moved = `${GUARDED.replace('token', 'host: localhost, port: 1, token')}store: { cacheSize: 1MiB }`
  const refusal = await edit('millrace.yaml', moved)
  expect(refusal.match(/(?<=needs-restart: a change of the )\w+/g)).toEqual(['host', 'store'])
  expect(await edit('millrace.yaml', GUARDED)).toContain('nothing to do')
  expect(await edit('.env')).toMatch(/TOKEN.*refused/s)
  expect((await get(orders, bearer('two'))).status).toBe(200)

  const last = await swap('two', 'TOKEN=three')
  const second = await space.run('run --until-idle')
  expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining('already-running') })
  server.child.kill('SIGTERM')
  expect(await last.finish('{"id":"last"}')).toEqual({ accepted: 1, rejected: [] })
  expect(await last.told).toContain('reloaded')
  expect((await server.ended).status).toBe(0)
})

test('--watch does not go with --until-idle', async () => {
  const outcome = await new Workspace().run('run --watch --until-idle')
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining('cannot be used with') })
})

async function watch(space) {
  const server = space.start('run --watch --port 0')
  const url = await server.printed(/http:\S+(?=\n)/)
  /** In one step, however slow the machine. Without a content, it removes the file. */
  const save = (name, content) => {
    if (content === undefined) return rmSync(space.path(name))
    space.write('saving', content)
    renameSync(space.path('saving'), space.path(name))
  }
  /** Gives what is logged, up to the verdict. */
  const edit = async (name, content) => {
    const from = server.stderr.length
    save(name, content)
    const logged = () => server.stderr.slice(from)
    await expect.poll(logged, { interval: 10 }).toMatch(/"msg":"(reloaded|refused|nothing to do).*\n/)
    return logged()
  }
  return { server, url, save, edit }
}

/** Hangs up on whoever connects. */
async function refusingDatabase() {
  const database = { url: '', onConnection() {} }
  const listener = createServer((socket) => {
    database.onConnection()
    socket.destroy()
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void listener.close())
  database.url = `postgres://millrace@127.0.0.1:${listener.address().port}/shop`
  return database
}
