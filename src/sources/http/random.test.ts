import { expect, it } from 'vitest'
import { Dice } from '../../model/testing/dice.ts'
import { until, upTo } from '../../runtime/testing/rig.ts'
import { type Item, type Outcome, PAGINGS, type Style } from './testing/api.ts'
import { Poller } from './testing/rig.ts'

const STYLES = Object.keys(PAGINGS) as Style[]

const FAULTS: Outcome[] = [
  'cut',
  { status: 500 },
  { status: 401 },
  { status: 429, headers: { 'retry-after': '20' } },
  { body: '<html>' },
  { body: { error: 'no' } },
]

it.each(upTo(12))('follows a changing list through failures and restarts (seed %i)', async (seed) => {
  const dice = new Dice(seed)
  const incremental = seed > STYLES.length ? { field: 'at', param: 'since', fullEvery: '3m' } : undefined
  const poller = await Poller.of(STYLES[seed % STYLES.length] as Style, [], { every: '30s', incremental })
  const { api } = poller
  let tick = 0
  const create = () => api.items.splice(dice.below(api.items.length + 1), 0, { id: ++tick, at: tick })
  const change = () =>
    dice.oneOf<unknown>(
      create,
      () => Object.assign(dice.pick(api.items) ?? {}, { at: ++tick }),
      () => api.items.splice(dice.below(api.items.length), 1),
    )
  dice.list(6, 9, create)
  await poller.run()

  const passTime = (holds: () => boolean | Promise<boolean>) =>
    until(() => {
      if (!poller.isAsking()) poller.rig.clock.advance(30_000)
      return holds()
    })
  poller.crashes = () => dice.chance(8)
  for (let round = 0; round < 6; round++) {
    // One change in the middle of a read, so that a record can slip by, but not twice in a row.
    let requestsLeft = dice.below(5)
    api.intercept = ({ search }) => {
      if (requestsLeft-- === 0) change()
      if (!/after=|page=(?!1$)|offset=[^0]/.test(search)) dice.list(0, 2, change)
      return dice.chance(10) ? dice.pick(FAULTS) : undefined
    }
    await passTime(() => requestsLeft < 0)
    if (dice.chance(50)) await poller.start()
    const reads = await poller.reads()
    await passTime(async () => (await poller.reads()) > reads)
  }
  api.intercept = () => undefined
  api.items = [...api.items.slice(1), { id: ++tick, at: tick }]
  await poller.askForSnapshot()
  await passTime(async () => (await poller.status()).snapshots?.[0]?.state === 'done')

  // Ids are never used again, so a wrong delete shows as a record that comes back.
  const held = new Map<unknown, Item>()
  const deleted = new Set<unknown>()
  for (const { key, payload } of await poller.messages()) {
    const { id } = JSON.parse(key)
    const { op, before, after } = JSON.parse(`${payload}`)
    expect(deleted).not.toContain(id)
    // A snapshot repeats only what has not changed.
    if (op === 'r' && held.has(id)) expect([before, after]).toEqual([null, held.get(id)])
    else expect(before).toEqual(held.get(id) ?? null)
    expect(after).not.toEqual(before)
    expect(op).toMatch(before === null ? /r|c/ : after === null ? 'd' : 'u')
    if (after) held.set(id, after)
    else if (held.delete(id)) deleted.add(id)
  }
  expect(held).toEqual(new Map(api.items.map((item) => [item.id, item])))
  expect(deleted.size).toBeGreaterThan(0)
})
