import { expect, test, vi } from 'vitest'
import { MODES } from '../definition/settings.ts'
import { times } from '../testing/shorthand.ts'
import { all, deletion, events, openSite, SHOP, type Site } from './testing/site.ts'

function shop(view: object = {}): Promise<Site> {
  return openSite({ streams: SHOP.streams, views: { view: { ...SHOP.view, ...view } } })
}

test.each(MODES)('in %s, events give the document, its changes and its deletion', async (mode) => {
  const site = await shop({ mode })
  await site.send('customers', { id: 1 })
  const follower = await events(`${site.url}/v1/views/view/1`)
  expect((await follower.next()).data).toBe('{"id":1,"orders":[]}')
  await site.send('customers', { id: 2 })
  await site.send('orders', { id: 9007199254740993n, customerId: 1 })
  expect((await follower.next()).data).toBe('{"id":1,"orders":[{"id":9007199254740993,"customerId":1}]}')
  await site.send('customers', deletion(1))
  expect((await follower.next()).data).toBe('null')
  await site.send('customers', { id: 1, isBack: true })
  expect((await follower.next()).data).toContain('"isBack":true')
})

test('a document can be awaited before even the name of its key is known', async () => {
  const site = await openSite({ views: { view: { from: 'things' } } })
  const follower = await events(`${site.url}/v1/views/view/42`)
  await site.send('things', { key: { code: '42' }, payload: { op: 'c', after: { n: 1 } } })
  expect((await follower.next()).data).toBe('{"n":1}')
})

test('a follower that comes back is told only what it has missed', async () => {
  const site = await shop()
  const url = `${site.url}/v1/views/view/1`
  await site.send('customers', { id: 1, n: 1 })
  const since = { 'last-event-id': (await (await events(url)).next()).id }
  const unchanged = await events(url, since)
  await (await events(url)).next()
  await site.send('customers', { id: 1, n: 2 })
  expect((await unchanged.next()).data).toContain('"n":2')
  await site.send('customers', deletion(1))
  expect((await (await events(url, since)).next()).data).toBe('null')
})

test('a wrong view or HEAD is refused before any event', async () => {
  const { url } = await shop()
  const headers = { accept: 'text/event-stream' }
  for (const path of ['veiw/1', 'view/1?head=orders'])
    expect((await fetch(`${url}/v1/views/${path}`, { headers })).status).toBe(404)
})

test('a key that turns out to be too short ends only its own follower', async () => {
  const { millrace, send } = await openSite({ views: { view: { from: 'things' } } })
  const short = expect(millrace.get({ view: 'view', key: 1, follow: true }).next()).rejects.toThrow(
    'compound-key',
  )
  const whole = millrace.get({ view: 'view', key: { a: 1, b: 2 }, follow: true }).next()
  await send('things', { key: { a: 1, b: 2 }, payload: { op: 'c', after: { n: 1 } } })
  await short
  expect((await whole).value).toEqual({ n: 1 })
})

test('a follower that does not read is kept the newest version only', async () => {
  const site = await shop()
  await site.send('customers', { id: 1, n: 0 })
  const [slow, quick] = times(2, () => site.millrace.get({ view: 'view', key: 1, follow: true }))
  await Promise.all([slow.next(), quick.next()])
  for (const n of times(5, Number)) {
    await site.send('customers', { id: 1, n })
    expect((await quick.next()).value).toMatchObject({ n })
  }
  expect((await slow.next()).value).toMatchObject({ n: 5 })
})

test('many followers share one watch and a few reads, which end with the last of them', async () => {
  const site = await shop()
  // The view has a watch of its own, which must have begun before the counting does.
  await site.send('orders', { id: 0, customerId: 0 })
  const { storage } = site.project.context.runtime
  const unwatch = vi.fn()
  const watch = storage.watch.bind(storage)
  const watches = vi.spyOn(storage, 'watch').mockImplementation((listener) => {
    const end = watch(listener)
    return () => unwatch(end())
  })
  const reads = vi.spyOn(site.project.context.views.named('view').documents, 'read')
  const followers = times(300, (n) => site.millrace.get({ view: 'view', key: (n % 150) + 1, follow: true }))
  const firsts = Promise.all(followers.map((follower) => follower.next()))
  await site.send('customers', ...times(150, (id) => ({ id })))
  expect((await firsts).map(({ value }) => value.id)).toEqual(times(300, (n) => (n % 150) + 1))
  expect(reads.mock.calls.length).toBeLessThan(20)
  expect(watches.mock.calls.length).toBeLessThan(5)
  await Promise.all(followers.map((follower) => follower.return(undefined)))
  await expect.poll(() => unwatch.mock.calls.length, { interval: 5 }).toBe(watches.mock.calls.length)
})

test('a signal, or closing the project, ends a follower that waits', async () => {
  const site = await shop()
  const leaving = new AbortController()
  const [first, second] = [{ signal: leaving.signal }, {}].map((options) =>
    all(site.millrace.get({ view: 'view', key: 1, follow: true }, options)),
  )
  await site.send('customers', { id: 2 })
  leaving.abort()
  expect(await first).toEqual([])
  await site.close()
  expect(await second).toEqual([])
})
