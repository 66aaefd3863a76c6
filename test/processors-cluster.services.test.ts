// Processors on Kafka and MongoDB, with two workers and four partitions.

import { randomBytes } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { Random } from '../bench/shop/random.js'
import { get, post } from './support/http.ts'
import { COUNTER, COUNTING, type Counted, counted, type Sale, Sales } from './support/processors/counting.ts'
import { inKeyOrder, PARTITIONS, Plant, withoutRepeats } from './support/processors/plant.ts'

const SEED = Number(process.env.FAULT_SEED ?? 1)
const BURST = 100
const KEYS = 24
const HALVES = [PARTITIONS / 2, PARTITIONS / 2]
const JSON_BODY = { 'content-type': 'application/json' }

const CHECKING = `export default ({ key, payload }) => {
  if (payload.after.spoilt) throw new Error('spoilt')
  return [{ key, payload }]
}`

describe(`with seed ${SEED}`, { timeout: 300_000 }, () => {
  test('counts stay exact and keys in order when the owner is killed, and after a rewind', async () => {
    const processors = {
      count: { from: 'in', to: 'counted', ...COUNTER },
      check: { from: 'in', to: 'checked', script: './check.js' },
    }
    const plant = new Plant(processors, { 'count.js': COUNTING, 'check.js': CHECKING })
    const sales = new Sales(new Random(SEED), KEYS)
    const shared = () =>
      Promise.all([plant.expectShares('count', [0, 1]), plant.expectShares('check', HALVES)])
    await Promise.all([plant.addWorker(), plant.addWorker()])
    await shared()
    await plant.send(sales.next(BURST))
    for (const { url } of plant.workers) {
      const metrics = async () => (await get(`${url}/-/metrics`)).text
      await expect.poll(metrics).toMatch(/^millrace_stage_delay_seconds_count\{stage="check"\S+ [1-9]/m)
    }

    // It dies with counts that are never stored, with output that the topic lacks, and with output that it will repeat.
    for (const moment of ['before-commit', 'before-publish', 'after-publish'] as const) {
      await outputOf(plant, 'counted', sales.sound)
      await plant.killOwner(moment, sales.next(BURST))
      await Promise.all([plant.send(sales.next(BURST)), plant.addWorker()])
    }
    await shared()
    const expectAll = async (from: Record<string, string>, readings: number): Promise<void> => {
      for (const name of ['count', 'check']) await expectDone(plant, name, sales, readings)
      const output = await outputOf(plant, 'counted', sales.sound, from.counted)
      expect(output.map(({ nth, ...sale }) => sale)).toEqual(inKeyOrder(sales.sound))
      expectExactCounts(output)
      expect(await outputOf(plant, 'checked', sales.sound, from.checked)).toEqual(inKeyOrder(sales.sound))
    }
    await expectAll({}, 1)

    const ends = {
      counted: (await plant.read('counted')).cursor,
      checked: (await plant.read('checked')).cursor,
    }
    const rewound = await Promise.all([
      plant.space.run('rewind count --reset'),
      post(`${plant.url}/v1/processors/check/rewind`),
    ])
    expect(rewound).toMatchObject([
      { status: 0, stderr: '' },
      { status: 200, json: { unqueued: sales.spoilt.length } },
    ])
    await expectAll(ends, 2)
  })

  test('a processor of four shards that gets a durable cache goes on where each shard was', async () => {
    const files = { 'check.js': CHECKING, 'count.js': COUNTING }
    const plant = new Plant({ p: { from: 'in', to: 'out', script: './check.js' } }, files)
    const sales = new Sales(new Random(SEED))
    await Promise.all([plant.addWorker(), plant.addWorker()])
    await plant.expectShares('p', HALVES)
    await plant.send(sales.next(8 * BURST))
    await expectDone(plant, 'p', sales)
    const uncounted = sales.sound.length

    // The first to go leaves with input at hand, and what is sent during the pause is left for the new definition.
    const [first, second] = plant.workers
    await plant.send(sales.next(BURST))
    await post(`${plant.url}/v1/stages/p/pause`)
    await plant.send(sales.next(BURST))
    plant.configure({ p: { from: 'in', to: 'out', ...COUNTER } })
    await Promise.all([plant.stopWorker(first), plant.addWorker()])
    await plant.expectShares('p', [0, 1])
    await post(`${plant.url}/v1/stages/p/resume`)
    await plant.send(sales.next(BURST))
    await plant.stopWorker(second)
    await expectDone(plant, 'p', sales)

    plant.space.write('count.js', COUNTING.replace('after.spoilt', 'false'))
    const replayed = await post(`${plant.url}/v1/errors/replay`, '{"all":true}', JSON_BODY)
    expect(replayed.json).toEqual({ replayed: sales.spoilt.length, failed: 0, superseded: 0 })
    const output = await outputOf(plant, 'out', sales.all)
    expect(output.map(({ nth, ...sale }) => sale)).toEqual(sales.all)
    expect(output.filter(({ at, spoilt, nth }) => at < uncounted && !spoilt && nth)).toEqual([])
    expect(output.filter(({ at, spoilt, nth }) => (at >= 9 * BURST || spoilt) && !nth)).toEqual([])
    expectExactCounts(output.filter(({ nth }) => nth))
    expect(await plant.stage('p')).toMatchObject({
      state: 'running',
      queued: 0,
      warnings: [],
      counts: { received: sales.all.length, sent: sales.all.length },
    })
  })

  test("takes another program's messages, and queues what is no JSON and what the broker refuses", async () => {
    const script = `export default async ({ key, payload }, caches) => {
      const calls = await caches('counts').get('calls')
      const { v: call } = await (calls ? caches('counts').update('calls', 0, calls.v) : caches('counts').set('calls', 0))
      return [{ key, payload: { saw: payload, call } }]
    }`
    const plant = new Plant({ p: { from: 'in', to: 'out', ...COUNTER } }, { 'count.js': script })
    await plant.servers.makeTopics({ out: 1 }, { 'max.message.bytes': '10000' })
    await Promise.all([plant.addWorker(), plant.addWorker()])
    await plant.expectShares('p', [0, 1])
    // Random text, which compression does not shrink.
    const large = { id: 5, bulk: randomBytes(20_000).toString('base64') }
    await plant.produce([
      { key: '{"id":1}', value: '{"id":1,"name":"plain"}' },
      { value: '{"id":2,"name":"keyless"}' },
      { key: '{"id":4}', value: '{"op":"u","before":{"id":3},"after":{"id":4}}' },
      { key: '{"id":9}', value: 'not JSON' },
      { key: '{"id":5}', value: JSON.stringify(large) },
      { key: '{"id":6}', value: '{"id":6}' },
    ])
    const output = async () =>
      withoutRepeats((await plant.read('out')).messages).map(({ key, payload }) => ({ ...key, ...payload }))
    const passed = [
      { id: 1, call: 1, saw: { id: 1, name: 'plain' } },
      { id: 2, call: 2, saw: { id: 2, name: 'keyless' } },
      { id: 3, call: 3, saw: { op: 'd', before: { id: 3 }, after: null } },
      { id: 4, call: 4, saw: { op: 'c', before: null, after: { id: 4 } } },
      { id: 6, call: 6, saw: { id: 6 } },
    ]
    await expect.poll(output).toEqual(passed)
    await expect.poll(() => plant.queued('p')).toHaveLength(2)
    const [junk, refused] = await plant.queued('p')
    expect([junk, refused]).toMatchObject([
      { group: 'Discard only', reason: expect.stringContaining('not JSON') },
      { reason: expect.stringContaining('max.message.bytes'), message: { key: { id: 5 } } },
    ])
    const again = await post(
      `${plant.url}/v1/errors/replay`,
      JSON.stringify({ ids: [refused.id] }),
      JSON_BODY,
    )
    expect(again.json).toEqual({ replayed: 0, failed: 1, superseded: 0 })
    expect(await plant.queued('p')).toMatchObject([{ id: junk.id }, { id: refused.id }])

    await plant.servers.configureTopic('out', 'max.message.bytes', '100000')
    // The broker takes up a new limit in its own time.
    const replay = async () => (await post(`${plant.url}/v1/errors/replay`, '{"all":true}', JSON_BODY)).json
    await expect.poll(replay).toEqual({ replayed: 1, failed: 1, superseded: 0 })
    // It is the output that is sent again, so the script has counted its input once.
    await plant.produce([{ key: '{"id":7}', value: '{"id":7}' }])
    await expect
      .poll(output)
      .toEqual([...passed, { id: 5, call: 5, saw: large }, { id: 7, call: 7, saw: { id: 7 } }])
    expect(await plant.queued('p')).toMatchObject([{ id: junk.id }])
  })
})

/** Waits until a processor has taken each sale so many times, and has queued the spoilt ones once. */
async function expectDone(plant: Plant, name: string, sales: Sales, readings = 1): Promise<void> {
  const counts = { received: readings * sales.all.length, sent: readings * sales.sound.length }
  await expect.poll(() => plant.stage(name)).toMatchObject({ lag: 0, busy: false, counts })
  const queued: Sale[] = (await plant.queued(name)).map(({ message }) => message.payload.after)
  expect(queued.sort((a, b) => a.at - b.at)).toEqual(sales.spoilt)
}

/** Output follows the commit, so this waits until there is some for each of the sales. */
async function outputOf(
  plant: Plant,
  stream: string,
  sales: readonly Sale[],
  cursor?: string,
): Promise<Counted[]> {
  const read = async (): Promise<Counted[]> =>
    (await plant.read(stream, cursor)).messages.map(({ payload }) => payload.after)
  await expect.poll(async () => new Set((await read()).map(({ at }) => at)).size).toBe(sales.length)
  const all = inKeyOrder(await read())
  const output = withoutRepeats(all)
  const lastOfEach = (list: Counted[]) => list.filter(({ id }, at) => id !== list[at + 1]?.id)
  expect(lastOfEach(all), 'no repeat has the last word').toEqual(lastOfEach(output))
  return output
}

/** Partitions are read in any order. But each shop's counts have no gap and no double, and rise within a key. */
function expectExactCounts(output: readonly Counted[]): void {
  const byCount = output.toSorted((a, b) => a.nth - b.nth)
  expect(byCount).toEqual(counted(byCount))
  const byShop = output.toSorted((a, b) => a.shop.localeCompare(b.shop))
  const falls = ({ id, shop, nth }: Counted, at: number): boolean =>
    id === byShop[at - 1]?.id && shop === byShop[at - 1].shop && nth < byShop[at - 1].nth
  expect(byShop.filter(falls)).toEqual([])
}
