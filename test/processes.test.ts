// How commands behave as processes: pipes, signals, ports, and what they load.

import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { request } from 'node:http'
import { describe, expect, test } from 'vitest'
import { sourcesOf } from '../bench/tools/sources.js'
import { begin, eventsOf, get, replyOf } from './support/http.ts'
import { manyRows, ndjson, parseLines, Workspace } from './support/workspace.ts'

describe('output', () => {
  test('a slow reader gets all of a long dump, and one that leaves causes no error', async () => {
    const space = new Workspace()
    await space.send('customers', manyRows(3000, 1000))
    const slow = space.start('dump customer360')
    slow.child.stdout.on('data', () => {
      slow.child.stdout.pause()
      setTimeout(() => slow.child.stdout.resume(), 5)
    })
    expect(parseLines((await slow.ended).stdout).map(({ id }) => id)).toEqual(
      manyRows(3000).map(({ id }) => id),
    )

    const left = space.start('dump customer360')
    await left.printed(/\n/)
    left.child.stdout.destroy()
    expect(await left.ended).toMatchObject({ status: 0, stderr: '' })
  })

  test('send draws a progress bar on a terminal only', async () => {
    const space = new Workspace()
    space.write('rows.ndjson', ndjson(manyRows(100)))
    space.write('terminal.cjs', 'process.stderr.isTTY = true')
    const env = { NODE_OPTIONS: '--require ./terminal.cjs' }
    expect((await space.run('send customers rows.ndjson', { env })).stderr).toMatch(/\[#+-*\] +\d+% /)
    expect((await space.run('send customers rows.ndjson')).stderr).toBe('')
  })
})

describe('run', () => {
  test('other commands work beside it, but a second run is refused', async () => {
    const space = new Workspace()
    await space.serve()
    await space.send('customers', [{ id: 1 }])
    expect(parseLines((await space.run('dump customer360')).stdout)).toEqual([{ id: 1, orders: [] }])
    expect((await space.run('status')).stdout).toContain('running')
    const { status, stderr } = await space.run('run --port 0')
    expect([status, stderr]).toEqual([1, expect.stringContaining('already-running')])
  })

  test('a port that is taken is named', async () => {
    const space = new Workspace()
    const { port } = new URL((await space.serve()).url)
    const { status, stderr } = await space.run(`run --data other --port ${port}`)
    expect([status, stderr]).toEqual([1, expect.stringContaining(`port ${port} is already in use`)])
  })
})

describe('signals', () => {
  test.each(['SIGINT', 'SIGTERM'] as const)(
    '%s ends event streams and lets a request finish',
    async (signal) => {
      const space = new Workspace()
      const { server, url } = await space.serve()
      const events = eventsOf(await begin(`${url}/v1/streams/orders`, { accept: 'text/event-stream' }))
      const upload = await beginUpload(`${url}/v1/streams/customers?wait=true`)
      server.child.kill(signal)
      expect(await events.next()).toMatchObject({ done: true })
      const [response] = await once(upload.end('{"id":1}'), 'response')
      expect((await replyOf(response)).json).toEqual({ accepted: 1, rejected: [] })
      expect((await server.ended).status).toBe(0)
    },
  )

  test('a request that never finishes does not hold up the end', async () => {
    const { server, url } = await new Workspace().serve()
    await beginUpload(`${url}/v1/streams/customers`)
    expect((await server.stop()).status).toBe(0)
  })

  test('a second signal ends the process at once', async () => {
    const { server, url } = await new Workspace().serve()
    await beginUpload(`${url}/v1/streams/customers`)
    server.child.kill('SIGINT')
    await expect.poll(() => server.stderr).toContain('stopping')
    expect((await server.stop('SIGINT')).signal).toBe('SIGINT')
  })

  test('read --follow prints what is sent later, until a signal', async () => {
    const space = new Workspace()
    await space.send('orders', [{ id: 1 }])
    const follower = space.start('read orders --follow')
    await follower.printed(/"id":1/)
    await space.send('orders', [{ id: 2 }])
    await follower.printed(/"id":2/)
    expect(await follower.stop('SIGINT')).toMatchObject({ status: 0, stderr: '' })
  })

  test('a send that is interrupted says so, and fails', async () => {
    const space = new Workspace()
    const sender = space.start('send orders -')
    sender.child.stdin.write(ndjson(manyRows(5000, 500)))
    await once(sender.child.stdin, 'drain')
    const { status, stderr } = await sender.stop('SIGINT')
    expect([status, stderr]).toEqual([1, expect.stringContaining('interrupted')])
  })
})

describe('start-up', () => {
  test('--help loads no library but commander', async () => {
    expect(await librariesLoadedBy('--help')).toEqual(['commander'])
  })

  test('a command loads the code that opens a project as a few files', async () => {
    const chunks = (await scriptsLoadedBy('dump customer360')).filter((url) => url.includes('/dist/chunks/'))
    expect(chunks.length).toBeGreaterThan(0)
    expect(chunks.length).toBeLessThan(60)
  })

  test.each(['send customers -', 'dump customer360', 'run --until-idle'])(
    '`%s` loads no server',
    async (line) => {
      const loaded = await librariesLoadedBy(line)
      expect(loaded).toContain('zod')
      expect(loaded.filter((name) => ['fastify', 'pino', 'prom-client'].includes(name))).toEqual([])
    },
  )
})

/** A POST whose head the server has taken, and whose body is yet to come. */
async function beginUpload(url: string): Promise<ReturnType<typeof request>> {
  const upload = request(url, { method: 'POST', headers: { expect: '100-continue' } })
  upload.on('error', () => {})
  await once(upload, 'continue')
  await get(new URL('/-/healthz', url).href)
  return upload
}

/** V8's coverage names every script that a process ran. */
async function scriptsLoadedBy(line: string): Promise<string[]> {
  const space = new Workspace()
  await space.run(line, { stdin: '{"id":1}', env: { NODE_V8_COVERAGE: space.path('coverage') } })
  const reports = readdirSync(space.path('coverage')).map((name) => space.read(`coverage/${name}`))
  return reports.flatMap((report) => JSON.parse(report).result.map(({ url }) => url))
}

async function librariesLoadedBy(line: string): Promise<string[]> {
  const sources = (await scriptsLoadedBy(line)).flatMap(sourcesOf)
  return [...new Set(sources.join('\n').match(/(?<=\/node_modules\/)[^/]+/g))]
}
