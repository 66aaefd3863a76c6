import { describe, expect, it } from 'vitest'
import { until } from '../../runtime/testing/rig.ts'
import { items, type Outcome } from './testing/api.ts'
import { HOUR_MS, Poller } from './testing/rig.ts'

const pagesAsked = ({ api }: Poller) => api.asked.splice(0).map((path) => Number(path.split('page=')[1]))

describe('a read that breaks off', () => {
  it.each<[string, Outcome]>([
    ['answered 500', { status: 500 }],
    ['answered 404', { status: 404 }],
    ['gave no answer', 'cut'],
    ['is HTML', { body: '<html>Log in</html>' }],
  ])('deletes nothing, and goes on from the page that %s', async (cause, outcome) => {
    const poller = await Poller.of('page', items(1, 2, 3, 4))
    await poller.run()
    pagesAsked(poller)
    poller.api.once('page=2', () => outcome)
    await poller.pass(HOUR_MS)
    expect(await poller.failure()).toContain(cause)
    expect(await poller.poll(5000)).toEqual([])
    expect(pagesAsked(poller)).toEqual([1, 2, 2, 3])
    expect(await poller.status()).toMatchObject({ state: 'running', warnings: [] })
  })

  it.each(['stop', 'pause'])('goes on after a %s in the middle of a request', async (how) => {
    const poller = await Poller.of('page', items(1, 2, 3))
    poller.api.once('page=2', () => 'hang')
    await poller.start()
    await until(() => poller.api.asked.length === 2)
    expect((await poller.status()).snapshots).toMatchObject([{ state: 'reading', rows: 2 }])
    if (how === 'pause') {
      await poller.runtime.setPaused('api', true)
      await poller.pass(250)
      await until(() => !poller.isAsking())
      await poller.runtime.setPaused('api', false)
    } else await poller.start()
    await poller.runtime.idle()
    expect(await poller.news()).toEqual(['r1', 'r2', 'r3'])
    expect(pagesAsked(poller)).toEqual([1, 2, 2, 3])
  })

  it('reads again after finishing a read that is older than its interval', async () => {
    const poller = await Poller.of('page', items(1, 2, 3))
    poller.api.once('page=2', () => ({ status: 401 }))
    await expect(poller.run()).rejects.toMatchObject({ kind: 'failed' })
    await poller.runtime.close()
    poller.rig.clock.advance(HOUR_MS)
    poller.api.items[0] = { id: 1, n: 1 }
    expect(await poller.run()).toEqual(['r1', 'r2', 'r3', 'u1'])
  })

  it('asks less and less often while an outage lasts, and is failing all the while', async () => {
    const poller = await Poller.of('none', items(1))
    const seconds: number[] = []
    poller.api.intercept = () => {
      seconds.push(poller.rig.clock.monotonicMs() / 1000)
      return { status: 503 }
    }
    await poller.start()
    await poller.failure()
    for (let turn = 0; turn < 16; turn++) {
      await until(() => !poller.isAsking() && poller.rig.clock.delaysMs.some((delayMs) => delayMs <= 5000))
      expect((await poller.status()).state).toBe('failing')
      poller.rig.clock.advance(5000)
    }
    expect(seconds).toEqual([0, 5, 10, 15, 25, 45])
  })
})

describe('Retry-After', () => {
  it.each([
    [429, { 'retry-after': '30' }],
    [403, { 'retry-after': '30' }],
    [503, { 'retry-after': 'Thu, 01 Jan 2026 00:00:30 GMT' }],
    [429, { 'retry-after': 'Sun Nov  6 08:50:07 1994', date: 'Sun, 06 Nov 1994 08:49:37 GMT' }],
  ])('waits out %i with %j, and goes on from that page', async (status, headers) => {
    const poller = await Poller.of('page', items(1, 2, 3))
    poller.api.once('page=2', () => ({ status, headers }))
    await poller.start()
    await until(async () => (await poller.warnings()).length > 0)
    expect(await poller.status()).toMatchObject({
      state: 'running',
      busy: true,
      warnings: [{ code: 'throttled', cause: expect.stringContaining('until 2026-01-01T00:00:30.000Z') }],
    })
    expect(await poller.poll(30_000)).toEqual(['r1', 'r2', 'r3'])
    expect([pagesAsked(poller), await poller.warnings()]).toEqual([[1, 2, 2, 3], []])
  })

  it('keeps a long wait across a restart, and is idle meanwhile', async () => {
    const poller = await Poller.of('none', items(1))
    poller.api.once('', () => ({ status: 429, headers: { 'retry-after': '7200' } }))
    await poller.run()
    poller.rig.clock.advance(HOUR_MS)
    expect([await poller.run(), await poller.warnings()]).toEqual([[], ['throttled']])
    expect(poller.api.asked).toHaveLength(1)
    expect(await poller.poll()).toEqual(['r1'])
  })
})

describe('pages without an end', () => {
  it('notices a server that ignores the page parameter', async () => {
    const poller = await Poller.of('none', items(1, 2), { paging: { type: 'page' } })
    await expect(poller.run()).rejects.toThrow(/paging-loop: page 2 .* repeats/)
    expect(await poller.news()).toEqual(['r1', 'r2'])
  })

  it.each([true, false])('notices links that go round (pages hold records: %s)', async (holdsRecords) => {
    const poller = await Poller.of('link', [])
    poller.api.intercept = ({ searchParams }) => {
      const page = Number(searchParams.get('page'))
      const link = `<?page=${page === 6 ? 2 : page + 1}>; rel=next`
      return { body: holdsRecords ? items(page) : [], headers: { link } }
    }
    await expect(poller.run()).rejects.toThrow('paging-loop')
  })

  it('stops at "pagesMax"', async () => {
    const poller = await Poller.of('link', items(1, 2, 3, 4, 5), { pagesMax: 2 })
    await expect(poller.run()).rejects.toThrow('has not ended after 2 pages')
    expect(await poller.run({ pagesMax: 3 })).toEqual(['r1', 'r2', 'r3', 'r4', 'r5'])
  })
})
