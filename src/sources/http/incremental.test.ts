import { expect, it } from 'vitest'
import { cursorOf, higher } from './cursor.ts'
import { Poller } from './testing/rig.ts'

const incremental = { field: 'at', param: 'since' }
const at = (...times: number[]) => times.map((time, index) => ({ id: index + 1, at: time }))

it.each([
  ['9', '10', '10'],
  ['9007199254740992', '9007199254740993', '9007199254740993'],
  ['"9"', '"10"', '10'],
  ['"2026-03-04T10:00:00+02:00"', '"2026-03-04T09:00:00Z"', '2026-03-04T09:00:00Z'],
  ['"2026-03-04T09:00:00Z"', '"2026-03-04T09:00:00.0000001Z"', '2026-03-04T09:00:00.0000001Z'],
  ['"soon"', '1', '1'],
  ['null', '-1', '-1'],
])('ranks %s below %s', (low, high, text) => {
  const [a, b] = [low, high].map((json) => cursorOf('m.at', `{"m":{"at":${json}}}`, `{"m":{"at":${json}}}`))
  expect([higher(a, b)?.text, higher(b, a)?.text]).toEqual([text, text])
})

it('asks from the highest value, repeats nothing at the boundary, and deletes only in a full read', async () => {
  const poller = await Poller.of('none', at(9, 10, 2), { incremental: { ...incremental, fullEvery: '3h' } })
  expect(await poller.run()).toEqual(['r1', 'r2', 'r3'])
  poller.api.items = at(11, 10)
  expect([await poller.poll(), await poller.run(), await poller.poll()]).toEqual([['u1'], [], []])
  expect(await poller.poll()).toEqual(['d3'])
  poller.api.items = at(11)
  expect([await poller.poll(), await poller.snapshot()]).toEqual([[], ['r1', 'd2']])
  const since = poller.api.asked.map((path) => path.split('since=')[1])
  expect(since).toEqual([undefined, '10', '11', '11', undefined, '11', undefined])
})

it('sends a typed time as the API wrote it, and leaves the rest of the query alone', async () => {
  const stream = { key: 'id', fields: { at: 'timestamp' } }
  const poller = await Poller.of('none', [{ id: 1, at: '2026-03-04 10:00:00+02:00' }], {
    incremental,
    stream,
  })
  await poller.run({ url: `${poller.api.url}/list?since=2020&fields=a,b&all` })
  await poller.poll()
  expect(poller.api.asked).toEqual([
    '/list?since=2020&fields=a,b&all',
    '/list?fields=a,b&all&since=2026-03-04%2010%3A00%3A00%2B02%3A00',
  ])
})

it('keeps its cursor when a read is given up', async () => {
  const poller = await Poller.of('link', at(1), { incremental })
  await poller.run()
  poller.api.items = at(9, 8, 7)
  poller.api.intercept = ({ search }) => (search.includes('after') ? { status: 410 } : undefined)
  await expect(poller.run()).rejects.toThrow('answered 410')
  await expect(poller.run()).rejects.toThrow('answered 410')
  poller.api.intercept = () => undefined
  expect(await poller.run()).toEqual(['u1', 'c2', 'c3'])
  const [first, second] = ['/list?since=1', '/list?since=1&after=2']
  expect(poller.api.asked).toEqual(['/list', first, second, second, first, second])
})

it('reads a range again in which the list shifted', async () => {
  const poller = await Poller.of('link', at(1), { incremental })
  await poller.run()
  poller.api.items = at(2, 3, 4, 5)
  poller.api.once('after=2', () => {
    poller.api.items = [...poller.api.items.slice(1), { id: 1, at: 6 }]
    return undefined
  })
  expect([await poller.poll(), await poller.poll()]).toEqual([['u1', 'c2', 'c4', 'u1'], ['c3']])
  await poller.poll()
  expect(poller.api.asked.at(-1)).toBe('/list?since=6')
})

it('does not count a time that is after the read began, on any page', async () => {
  const poller = await Poller.of('page', [], { incremental })
  const times = ['2099-01-01T00:00:00Z', '2026-03-04T08:30:00Z', '2026-03-04T09:00:05Z']
  poller.api.intercept = ({ searchParams }) => {
    const page = Number(searchParams.get('page'))
    const body = page > 3 ? [] : [{ id: page, at: times[page - 1] }]
    return { body, headers: { date: 'Wed, 04 Mar 2026 09:00:00 GMT' } }
  }
  await poller.run()
  await poller.poll()
  expect(poller.api.asked[4]).toBe('/list?since=2026-03-04T08%3A30%3A00Z&page=1')
})

it('warns of a field that gives no cursor', async () => {
  const poller = await Poller.of('none', [{ id: 1, at: 'yesterday' }], { incremental })
  await poller.run()
  expect(await poller.warnings()).toEqual(['no-cursor'])
})
