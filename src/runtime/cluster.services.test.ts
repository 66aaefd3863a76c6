import { expect, onTestFinished, test } from 'vitest'
import type { Intake } from './replay.ts'
import type { Stage } from './stage.ts'
import { entriesOf, send, statusOf, until, upTo, valuesIn } from './testing/rig.ts'
import { ServerRig, type Worker } from './testing/server-rig.ts'
import { fragileStage, pickyStage, toyStage, toyTask } from './testing/toys.ts'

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
  expect(await command.replay({ all: true }, NO_INTAKE)).toEqual({ replayed: 9, failed: 0, superseded: 1 })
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
})

test('a task has one owner, and another when that one leaves', async () => {
  const rig = await newRig()
  const steps: number[] = []
  const start = (number: number) =>
    rig.start([], { tasks: [toyTask('source', async () => steps.push(number) && 20)] })
  const first = await start(1)
  await until(() => steps.length > 0)
  await start(2)
  const before = steps.length
  await until(() => steps.length > before + 20)
  expect(new Set(steps)).toEqual(new Set([1]))
  await first.close()
  await until(() => steps.includes(2))
  expect(steps.slice(steps.indexOf(2))).not.toContain(1)
})
