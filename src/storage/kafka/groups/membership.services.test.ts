import { once } from 'node:events'
import { createServer } from 'node:net'
import { describeGroupsV5 } from '@platformatic/kafka'
import { expect, onTestFinished, test } from 'vitest'
import { systemClock } from '../../../model/clock.ts'
import { FreezableClock } from './testing/freezable-clock.ts'
import { ALL, JOB, Site } from './testing/site.ts'

const sizes = (...workers) => workers.map(({ shards }) => shards?.length).sort()
const confirmed = async ({ member }) => {
  const answers = await Promise.all(ALL.map((shard) => member.confirm(shard)))
  return ALL.filter((shard) => answers[shard])
}

async function described(site) {
  const group = site.group()
  const [{ groupState, members }] = (await group.send(describeGroupsV5.api, [group.name], false)).groups
  return [groupState, members.length]
}

async function freeze(clock) {
  clock.freeze()
  await expect.poll(() => clock.overdue).toBe(1)
}

test('workers share the shards as they come and go, and keep those that need not move', async () => {
  const site = new Site()
  const a = await site.joined()
  const b = await site.joined()
  await expect.poll(() => sizes(a, b)).toEqual([2, 2])
  const c = await site.joined()
  await expect.poll(() => sizes(a, b, c)).toEqual([1, 1, 2])
  expect([a, b, c].flatMap(({ shards }) => shards).sort()).toEqual(ALL)
  for (const worker of [a, b, c]) expect(await confirmed(worker)).toEqual(worker.shards)

  const [kept] = a.shards
  await Promise.all([b.member.leave(), c.cluster.close()])
  await expect.poll(() => a.shards).toEqual(ALL)
  expect(a.history.filter((shards) => !shards.includes(kept))).toEqual([])
  expect(a.member.failure).toBeUndefined()
  expect(await confirmed(b)).toEqual([])
})

test('confirm asks the group, and waits out a rebalance of which the worker had not heard', async () => {
  const site = new Site()
  const clock = new FreezableClock()
  const a = await site.joined({ clock })
  await freeze(clock)
  site.start()
  await expect.poll(() => described(site)).toEqual(['PreparingRebalance', 2])
  expect(a.shards).toEqual(ALL)

  const working = a.cluster.working(JOB)
  expect(await confirmed(a)).toEqual([0, 1])
  clock.thaw()
  expect(await working).toBe('a')
})

test('a worker frozen past its session loses its shards, learns so, and joins again', async () => {
  const site = new Site()
  const clock = new FreezableClock()
  const a = await site.joined()
  const b = await site.joined({ clock, settings: { sessionTimeout: '3s' } })
  await freeze(clock)
  await expect.poll(() => a.shards).toHaveLength(2)
  await expect.poll(() => a.shards).toEqual(ALL)

  expect(b.shards).toHaveLength(2)
  expect(await confirmed(b)).toEqual([])
  expect(b.shards).toEqual([])
  expect(b.member.failure).toMatch(/went on without this worker/)
  clock.thaw()
  await expect.poll(() => sizes(a, b)).toEqual([2, 2])
  expect(b.member.failure).toBeUndefined()
})

test('only workers that agree with the last to start get shards', async () => {
  const site = new Site()
  const startingAt = (nowMs, fingerprint) => ({
    clock: { ...systemClock, nowMs: () => nowMs },
    application: { fingerprint },
  })
  const old = await site.joined(startingAt(1, 'old'))
  expect(await old.cluster.working(JOB)).toBe('old')
  const fresh = await site.joined(startingAt(2, 'new'))
  await expect.poll(() => [old.shards, fresh.shards]).toEqual([[], ALL])
  expect(old.member.failure).toMatch(/started later has other settings for "view"/)
  expect(await old.cluster.working(JOB)).toBe('new')

  await fresh.member.leave()
  await expect.poll(() => old.shards).toEqual(ALL)
  expect(old.member.failure).toBeUndefined()
  await old.member.leave()
  expect(await old.cluster.working(JOB)).toBeUndefined()
  expect(await old.cluster.working({ name: 'never', reads: [] })).toBeUndefined()
})

test('an outdated worker that leaves and joins again does not take the job back', async () => {
  const site = new Site()
  const old = await site.joined({ application: { fingerprint: 'old' } })
  await site.joined({ application: { fingerprint: 'new' } })
  await old.member.leave()
  const shards = new Promise((onAssigned) =>
    old.cluster.join({ ...JOB, shardCount: ALL.length, fingerprint: 'old', onAssigned }),
  )
  expect(await shards).toEqual([])
})

test("the exchange's settings name the group, which two jobs may share", async () => {
  const site = new Site()
  const settings = { topics: { swap: { group: `${site.prefix}named` } } }
  const jobs = ['one', 'two'].map((name) => ({ name, reads: [], exchange: 'swap', fingerprint: name }))
  const [a, b] = await Promise.all(jobs.map((application) => site.joined({ settings, application })))
  expect([a.shards, b.shards]).toEqual([ALL, ALL])
  expect(await Promise.all(jobs.map((job) => a.cluster.working(job)))).toEqual(['one', 'two'])
  expect(await a.cluster.working({ name: 'one', reads: [] })).toBeUndefined()
})

test('a worker leaves in the middle of a join that another holds up', async () => {
  const site = new Site()
  const clock = new FreezableClock()
  await site.joined({ clock })
  await freeze(clock)
  const b = site.start()
  await expect.poll(() => described(site)).toEqual(['PreparingRebalance', 2])
  const answer = b.member.confirm(0)
  await b.member.leave()
  expect(await answer).toBe(false)
  await expect.poll(() => described(site)).toEqual(['PreparingRebalance', 1])
  expect(b.history).toEqual([])
})

test('workers that leave at any moment of their start leave nothing for the group to wait for', async () => {
  const site = new Site()
  const a = await site.joined()
  for (const delayMs of [0, 1, 2, 3, 5, 8, 13, 21]) {
    const { member } = site.start()
    await new Promise((resolve) => setTimeout(resolve, delayMs))
    await member.leave()
  }
  await expect.poll(() => confirmed(a)).toEqual(ALL)
})

test('a broker that does not answer is named, and holds up no leaving', async () => {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  const address = `127.0.0.1:${server.address().port}`
  const { member, cluster, history } = new Site().start({ settings: { brokers: [address] } })
  expect(await member.confirm(0)).toBe(false)
  expect(member.failure).toBeUndefined()
  await expect.poll(() => member.failure).toContain(`no answer from the Kafka broker ${address}`)
  await cluster.close()
  expect(history).toEqual([])
})

test('a session that the brokers refuse names its setting', async () => {
  const { member } = new Site().start({ settings: { sessionTimeout: '1d' } })
  await expect.poll(() => member.failure).toMatch(/^log.sessionTimeout .* do not allow a session of 86400 s/)
})
