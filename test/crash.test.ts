import { Readable } from 'node:stream'
import { describe, expect, it } from 'vitest'
import { STREAMS } from '../bench/shop/tables.js'
import type { Millrace } from '../src/index.ts'
import { CrashSite, endlessChanges, messagesOf, type ShopEvent, VIEW } from './support/crash-site.ts'
import { begin, eventsOf, post } from './support/http.ts'
import { ndjson } from './support/workspace.ts'

/** `CRASH_SEED=7 npm test -- crash` tries other histories and moments. */
const SEED = Number(process.env.CRASH_SEED ?? 1)
const KILLS = 6
const OFTEN = { interval: 20 }

describe.each([
  ['read-delete', SEED],
  ['operation-forwarding', SEED + 1],
])('in %s with seed %i, kill -9 loses and repeats nothing', (mode, seed) => {
  // Nothing else has the data open here, so each start has to recover it.
  it('of `run`, under requests', async () => {
    const site = new CrashSite(mode, seed)
    const project = await site.open()
    await site.send(project, [...site.shop.snapshot(0.005)])
    await project.close()

    const reader = new Reader(site)
    for (let kills = 0; kills < KILLS; kills++) {
      const { server, url } = await site.workspace.serve()
      const reading = reader.readUntilCut(url)
      const posting = postUntilCut(site, url)
      const [shown, acknowledged] = [site.shown.length, site.acknowledged.length]
      const underWay = (): boolean => site.shown.length > shown && site.acknowledged.length > acknowledged
      await expect.poll(underWay, OFTEN).toBe(true)
      expect(await site.killWithin(400, server)).toBe('SIGKILL')
      await Promise.all([reading, posting])
    }
    await site.expectIntact()
  })

  it('of `send`, in the middle of its input and beside a `run`', async () => {
    const site = new CrashSite(mode, seed)
    const project = await site.open()
    const following = site.follow(project)
    const { server } = await site.workspace.serve()
    await site.send(project, [...site.shop.snapshot(0.005)])

    for (let kills = 0; kills < KILLS; kills++) {
      const stream = site.fate.oneOf(['customers', 'orders', 'items'])
      const before = await messagesTaken(project)
      const sending = site.workspace.start(`send ${stream} -`)
      const input = Readable.from(endlessChanges(site.shop, stream))
      input.pipe(sending.child.stdin)
      await expect.poll(() => messagesTaken(project), OFTEN).toBeGreaterThan(before)
      expect(await site.killWithin(30, sending)).toBe('SIGKILL')
      input.destroy()

      const events = [...site.shop.changes(100)].filter((event) => event.stream === stream)
      expect(await site.workspace.send(stream, messagesOf(events, stream))).toMatchObject({ status: 0 })
      site.acknowledged.push(...events)
    }
    expect(await server.stop()).toMatchObject({ status: 0 })
    await project.close()
    await following
    await site.expectIntact()
  })

  it('of `run --until-idle`, all through a load and a backlog of changes', async () => {
    const site = new CrashSite(mode, seed)
    const project = await site.open()
    const following = site.follow(project)
    await site.workspace.run('run --until-idle')

    let killsAtWork = 0
    for (const events of [[...site.shop.snapshot(0.05)], [...site.shop.changes(5000)]]) {
      await site.send(project, events)
      // Each run gets longer, so that a slow machine does not need ever more of them.
      for (let ms = 150; await killOnceAtWork(site, project, ms); ms *= 1.3) killsAtWork++
    }
    expect(killsAtWork).toBeGreaterThan(0)
    await project.close()
    await following
    await site.expectIntact()
  })
})

/** Follows the view over HTTP, and after each kill goes on where it was cut off. */
class Reader {
  readonly #site: CrashSite
  #position: Record<string, string> = {}

  constructor(site: CrashSite) {
    this.#site = site
  }

  async readUntilCut(url: string): Promise<void> {
    const response = await begin(`${url}/v1/streams/${VIEW}`, {
      accept: 'text/event-stream',
      ...this.#position,
    })
    try {
      for await (const { id, data } of eventsOf(response)) {
        this.#site.shown.push(JSON.parse(data))
        this.#position = { 'last-event-id': id }
      }
    } catch (error) {
      if (!isCut(error)) throw error
    }
  }
}

/** Posts batches, each as one request a stream. What was not acknowledged is not sent again. */
async function postUntilCut(site: CrashSite, url: string): Promise<void> {
  const postTo = async (stream: string, batch: ShopEvent[], wait: boolean): Promise<void> => {
    const events = batch.filter((event) => event.stream === stream)
    if (events.length === 0) return
    const body = ndjson(messagesOf(events, stream))
    const reply = await post(`${url}/v1/streams/${stream}?wait=${wait}`, body)
    expect(reply.json).toEqual({ accepted: events.length, rejected: [] })
    site.acknowledged.push(...events)
  }
  for (;;) {
    const { random } = site.shop
    const [batch, wait] = [[...site.shop.changes(random.between(1, 60))], random.oneOf([true, false])]
    const outcomes = await Promise.allSettled(STREAMS.map((stream) => postTo(stream, batch, wait)))
    const errors = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []))
    expect(errors.filter((error) => !isCut(error))).toEqual([])
    if (errors.length > 0) return
  }
}

function isCut(error: unknown): boolean {
  return ['ECONNRESET', 'ECONNREFUSED', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '')
}

/** Kills a `run --until-idle` within `ms` of its first commit. Says whether it has left work to do. */
async function killOnceAtWork(site: CrashSite, project: Millrace, ms: number): Promise<boolean> {
  const progress = async (): Promise<{ lag: number; busy: boolean; counts: object }> => {
    const [{ lag, busy, counts }] = (await project.status()).stages
    return { lag, busy, counts }
  }
  const before = await progress()
  const running = site.workspace.start('run --until-idle')
  await expect.poll(progress, OFTEN).not.toEqual(before)
  await site.killWithin(ms, running)
  const { lag, busy } = await progress()
  return lag > 0 || busy
}

async function messagesTaken(project: Millrace): Promise<number> {
  const { streams } = await project.status()
  return streams.reduce((sum, { name, messages }) => sum + (name === VIEW ? 0 : messages), 0)
}
