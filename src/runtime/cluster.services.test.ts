import { expect, onTestFinished, test } from 'vitest'
import { partitionOf } from '../storage/kafka/records/partitioner.ts'
import { message } from '../storage/testing/messages.ts'
import type { Intake } from './replay.ts'
import type { Stage, Task } from './stage.ts'
import { entriesOf, send, statusOf, until, upTo, valuesIn } from './testing/rig.ts'
import { ServerRig, type Worker } from './testing/server-rig.ts'
import { fragileStage, pickyStage, toyStage } from './testing/toys.ts'

const NO_INTAKE: Intake = { retry: () => Promise.reject(new Error('No record is rejected on the way in')) }

async function newRig(): Promise<ServerRig> {
  const rig = await ServerRig.open('mongodb', { partitions: 4 })
  onTestFinished(() => rig.close())
  return rig
}

/** Starts two workers, and waits until each has opened a shard. */
async function startTwo(rig: ServerRig, stage: Stage): Promise<[Worker, Worker]> {
  const start = async (): Promise<Worker> => {
    let opened = false
    const open: Stage['open'] = (...args) => stage.open(...args).finally(() => (opened = true))
    const worker = await rig.start([{ ...stage, open }])
    await until(() => opened)
    return worker
  }
  return [await start(), await start()]
}

async function distinctValues({ runtime }: Worker, stream: string): Promise<number[]> {
  return [...new Set((await valuesIn(runtime, stream)) as number[])].sort((a, b) => a - b)
}

test('workers share a stage, count each message once, and take over from one that leaves', async () => {
  const rig = await newRig()
  const [first, second] = await startTwo(rig, toyStage('copy', ['in']))
  const takers = new Set<Worker>()
  for (const worker of [first, second])
    worker.runtime.observe(({ received }) => received.length > 0 && takers.add(worker))
  await send(first.runtime, 'in', ...upTo(50))
  expect(await second.runtime.catchUp(['copy'])).toEqual([])
  await until(() => takers.size === 2)
  await first.close()
  await send(second.runtime, 'in', ...upTo(100).slice(50))
  await second.runtime.idle()
  await expect.poll(() => distinctValues(second, 'copy')).toEqual(upTo(100))
  expect(await statusOf(second.runtime, 'copy')).toMatchObject({
    state: 'running',
    lag: 0,
    counts: { received: 100, sent: 100 },
  })
})

test('a pause, a resume and a replay that are asked of a command reach every worker', async () => {
  const rig = await newRig()
  const refused = new Set<string | null>(upTo(10).map(String))
  const stage = pickyStage('picky', 'in', refused)
  const [worker] = await startTwo(rig, stage)
  const { runtime: command } = await rig.open([stage])
  await command.setPaused('picky', true)
  await send(command, 'in', ...upTo(20))
  expect(await command.catchUp(['picky'])).toMatchObject([{ code: 'paused' }])
  expect(await statusOf(worker.runtime, 'picky')).toMatchObject({ state: 'paused', lag: 20 })
  await command.setPaused('picky', false)
  expect(await command.catchUp(['picky'])).toEqual([])
  expect(new Set((await entriesOf(command)).map(({ shard }) => shard)).size).toBeGreaterThan(1)
  await command.storage.commit({ writes: [], messages: [{ stream: 'in', key: '{"id":3}', payload: '33' }] })
  refused.clear()
  expect(await command.replay({}, NO_INTAKE)).toEqual({ replayed: 9, failed: 0, superseded: 1 })
  await expect
    .poll(() => distinctValues(worker, 'picky'))
    .toEqual([...upTo(20).filter((value) => value !== 3), 33])
})

test("a shard's failure shows everywhere, until it is over", async () => {
  const rig = await newRig()
  const outage = { on: true }
  const stage = fragileStage('fragile', 'in', outage)
  const worker = await rig.start([stage])
  const { runtime: command } = await rig.open([stage])
  await send(command, 'in', 1)
  await expect
    .poll(() => statusOf(command, 'fragile'))
    .toMatchObject({ state: 'failing', failure: 'the line is down' })
  outage.on = false
  await worker.runtime.idle()
  expect(await statusOf(command, 'fragile')).toMatchObject({ state: 'running', failure: undefined, lag: 0 })
})

test('without workers a command does the work itself, but rebuilds nothing', async () => {
  const rig = await newRig()
  const stage = toyStage('copy', ['in'])
  const command = await rig.open([stage])
  await send(command.runtime, 'in', ...upTo(9))
  expect(await command.runtime.catchUp(['copy'])).toEqual([])
  await expect.poll(() => distinctValues(command, 'copy')).toEqual(upTo(9))
  const { runtime: other } = await rig.open([{ ...stage, fingerprint: 'second' }])
  expect(await other.catchUp(['copy'])).toMatchObject([{ code: 'changed-definition' }])
  expect(await statusOf(command.runtime, 'copy')).toMatchObject({ state: 'stopped', warnings: [] })
  const { runtime: both } = await rig.open([toyStage('new', ['in']), { ...stage, fingerprint: 'second' }])
  expect(await both.catchUp(['new', 'copy'])).toMatchObject([{ stage: 'copy', code: 'changed-definition' }])
})

test("a replayed change is not overtaken while other shards' entries are replayed", async () => {
  const rig = await newRig()
  const refused = new Set<string | null>(upTo(1200).map(String))
  const { runtime } = await rig.start([pickyStage('picky', 'in', refused)])
  const inShard = (shard: number) => upTo(1200).filter((id) => partitionOf(`{"id":${id}}`, 4) === shard)
  const [late = 0] = inShard(1)
  for (const ids of [[...inShard(0), ...inShard(2)], [late]])
    await send(runtime, 'in', ...ids).then(() => runtime.idle())
  await runtime.setPaused('picky', true)
  refused.clear()
  const { replayed, waiting } = await runtime.replay({}, NO_INTAKE)
  expect(waiting).toBe(replayed)
  await rig.send([message('in', late, 'newer')])
  await runtime.setPaused('picky', false)
  const ofLate = async () =>
    (await valuesIn(runtime, 'picky')).filter((value) => value === late || value === 'newer')
  await expect.poll(ofLate).toEqual([late, 'newer'])
})

test('each step of a task follows the last, whichever worker owns it', async () => {
  const rig = await newRig()
  const owners: number[] = []
  const counter = (owner: number): Task => ({
    name: 'counter',
    kind: 'source',
    async open({ store }) {
      const table = await store.table({ name: 'counter' })
      let count = Number((await table.get(['count']))[0]?.value ?? 0)
      return {
        async step(effects) {
          owners.push(owner)
          effects.writes.push({ table, key: 'count', value: `${++count}` })
          effects.messages.push({ stream: 'out', key: '{"id":1}', payload: `${count}` })
          return 10
        },
      }
    },
  })
  const workers: Worker[] = []
  for (const owner of [0, 1, 2]) {
    workers.push(await rig.start([], { tasks: [counter(owner)] }))
    await workers.at(-2)?.close()
    await until(() => owners.filter((each) => each === owner).length > 5)
  }
  await workers[2]?.close()
  const reader = await rig.open([], { tasks: [counter(3)] })
  const sent = (await statusOf(reader.runtime, 'counter'))?.counts.sent as number
  await expect.poll(() => distinctValues(reader, 'out')).toEqual(upTo(sent))
})
