import { expect, test } from 'vitest'
import { append, versions } from '../storage/testing/messages.ts'
import type { Runtime } from './runtime.ts'
import { entriesOf, Rig, send, upTo, valuesIn } from './testing/rig.ts'
import { pickyStage, toyStage } from './testing/toys.ts'

const HOUR_MS = 3_600_000
const COPY = toyStage('out', ['in'])
const streams = [
  { name: 'in', retention: { keepMs: 2 * HOUR_MS, compact: false } },
  { name: 'compacted', retention: { keepMs: 2 * HOUR_MS, compact: true } },
  { name: 'out' },
]

async function passHours(rig: Rig, runtime: Runtime, hours: number): Promise<void> {
  await runtime.idle()
  rig.clock.advance(hours * HOUR_MS)
  await runtime.idle()
}

test('each stream keeps what its retention says', async () => {
  const rig = new Rig()
  const runtime = await rig.start([COPY], { streams })
  await send(runtime, 'in', ...upTo(5000))
  await append(runtime.storage, versions('compacted', 3))
  await passHours(rig, runtime, 1.5)
  await send(runtime, 'in', 0)
  expect(await valuesIn(runtime, 'in', 'compacted')).toHaveLength(5004)
  await passHours(rig, runtime, 1.5)
  expect(await valuesIn(runtime, 'in', 'compacted')).toEqual([2, 0])
  expect(await valuesIn(runtime, 'out')).toHaveLength(5001)
})

test('a paused stage keeps what it has yet to read', async () => {
  const rig = new Rig()
  const runtime = await rig.start([COPY], { streams })
  await send(runtime, 'in', 1)
  await runtime.idle()
  await runtime.setPaused('out', true)
  await send(runtime, 'in', 2)
  await passHours(rig, runtime, 3)
  expect(await valuesIn(runtime, 'in')).toEqual([2])
})

test('a rewind keeps the history that is left, and the entries whose messages are gone', async () => {
  const rig = new Rig()
  const refused = new Set(['1', '2'])
  const stage = { ...pickyStage('out', 'in', refused), rewinds: true }
  const runtime = await rig.start([stage], { streams })
  await send(runtime, 'in', 1)
  await passHours(rig, runtime, 3)
  await send(runtime, 'in', 2)
  await runtime.idle()
  await runtime.setPaused('out', true)
  expect(await runtime.rewind(stage, false)).toBe(1)
  await passHours(rig, runtime, 3)
  refused.clear()
  await runtime.setPaused('out', false)
  await runtime.idle()
  expect(await valuesIn(runtime, 'out')).toEqual([2])
  expect(await entriesOf(runtime)).toMatchObject([{ message: expect.stringContaining('"payload":1') }])
  expect((await runtime.status()).stages).toMatchObject([{ warnings: [] }])
})

test('a definition that has yet to run keeps the whole stream', async () => {
  const rig = new Rig()
  const before = await rig.open([COPY])
  await send(before, 'in', 1)
  await before.catchUp(['out'])
  await before.setPaused('out', true)
  await passHours(rig, await rig.start([{ ...COPY, fingerprint: 'changed' }], { streams }), 3)
  expect(await valuesIn(before, 'in')).toEqual([1])
})

test('a new stage catches up with a stream that has lost everything', async () => {
  const rig = new Rig()
  const run = await rig.start([], { streams })
  await send(run, 'in', 1)
  await passHours(rig, run, 3)
  await run.close()
  const command = await rig.open([COPY])
  expect([await command.catchUp(['out']), await valuesIn(command, 'in', 'out')]).toEqual([[], []])
})

test('a stage that comes back to find messages dropped says so, and a new one does not', async () => {
  const rig = new Rig()
  const first = await rig.start([COPY], { streams })
  await send(first, 'in', 1)
  await first.idle()
  await first.close()
  const without = await rig.start([], { streams })
  await send(without, 'in', 2)
  await passHours(rig, without, 3)
  await without.close()
  const back = await rig.start([COPY, toyStage('new', ['in'])], { streams })
  await back.idle()
  const { stages } = await back.status()
  expect(stages.map(({ lag, warnings }) => [lag, warnings.map(({ code }) => code)])).toEqual([
    [0, ['missed-messages']],
    [0, []],
  ])
})
