import { setTimeout } from 'node:timers/promises'
import { expect, test } from 'vitest'
import type { Connection } from '../../connections/settings.ts'
import { ManualClock } from '../../model/testing/manual-clock.ts'
import { Bell } from '../../runtime/bell.ts'
import { statusOf, upTo } from '../../runtime/testing/rig.ts'
import type { Storage } from '../../storage/storage.ts'
import { noteIn } from '../lifecycle/inserts.ts'
import { stampOf } from '../people/lanes.ts'
import { isRepeat } from '../sequences.ts'
import { email, gold, mails, project, response } from '../testing/projects.ts'
import { JourneyRig } from '../testing/rig.ts'
import { SERVICES } from '../topics.ts'
import { Courier } from './courier.ts'
import { Horizon } from './horizon.ts'
import type { Workshop } from './workshop.ts'

const HELLO = { steps: { hello: email('Hello') } }
const BRIEF = { streams: { customers: { key: 'id' }, orders: { key: 'id', retention: '1h' } } }

class SettableClock extends ManualClock {
  errorMs = 0

  override nowMs(): number {
    return super.nowMs() + this.errorMs
  }
}

test('a clock that was a year ahead blocks neither a resume nor a rate limit', async () => {
  const clock = new SettableClock()
  const rig = new JourneyRig(project({ ...HELLO, rate: '1/s' }), { clock })
  await rig.start()
  clock.errorMs = 365 * 86_400_000
  await rig.send('customers', gold(1))
  await rig.call((millrace) => millrace.pause({ name: 'welcome' }))
  clock.errorMs = 0
  await rig.call((millrace) => millrace.resume({ name: 'welcome' }))
  expect(await rig.use(({ context }) => statusOf(context.runtime, 'welcome'))).toMatchObject({
    state: 'running',
  })
  await rig.send('customers', gold(2))
  await rig.advance('1s')
  expect(await mails(rig)).toEqual(['1 Hello', '2 Hello'])
})

test('odd values stop no stage, and made-up responses do not grow the counts', async () => {
  const rig = await JourneyRig.start(project(HELLO))
  const data = { query: 'discardHeld', id: 'welcome', person: '0'.repeat(24), run: { toString: 1 } }
  await rig.send('JOURNEY_DATA', { data })
  await rig.send('customers', gold(1))
  const words = [...upTo(60).map((number) => `event-${number}`), 'click']
  await rig.send('EMAIL_RESPONSES', ...words.map((word) => response('hello', 1, word)))
  const { steps } = await rig.call((millrace) => millrace.journeyReport({ name: 'welcome' }))
  expect(Object.keys(steps[0].responses)).toHaveLength(52)
  expect(steps[0].responses).toMatchObject({ other: 10, click: 1 })
})

test('a preview whose Kafka time is in nanoseconds is kept', () => {
  const payload = '{"entity":"preview","name":"welcome","message":{"audienceId":1}}'
  const message = { stream: 'ASYNC_DATABASE_INSERTS', key: 'null', payload, timeMs: 1.8e18 }
  expect(noteIn(message, 1000, 5000).expiresMs).toBe(6000)
})

test('a run is not idle before it has read a stream again for a journey that was published meanwhile', async () => {
  const opensSlowly = (storage: Storage): void => {
    const claim = storage.claim.bind(storage)
    storage.claim = async (name, shard) => {
      if (name === SERVICES.engine) await setTimeout(50)
      return claim(name, shard)
    }
  }
  const rig = new JourneyRig(project(HELLO), { sabotage: opensSlowly })
  await rig.start()
  await rig.send('customers', gold(1))
  await rig.stop()
  const definition = { entry: [{ stream: 'customers', since: 'start' }], steps: { hello: email('Late') } }
  await rig.call((millrace) => millrace.publishJourney({ name: 'late', definition }))
  await rig.start()
  await rig.stop()
  expect(await mails(rig)).toEqual(['1 Hello', '1 Late'])
})

test('retention keeps what a paused engine has yet to read for a journey that another process published', async () => {
  const rig = await JourneyRig.start(project(HELLO, BRIEF))
  await rig.call((millrace) => millrace.pause({ name: SERVICES.engine }))
  const definition = { entry: [{ stream: 'orders' }], steps: { hello: email('Thanks') } }
  await rig.call((millrace) => millrace.publishJourney({ name: 'thanks', definition }))
  await rig.send('orders', gold(7))
  await rig.advance('2h')
  await rig.call((millrace) => millrace.resume({ name: SERVICES.engine }))
  expect(await mails(rig)).toEqual(['7 Thanks'])
})

test('a new goal has missed nothing of what its stream dropped before', async () => {
  const rig = await JourneyRig.start(project(HELLO, BRIEF))
  await rig.send('orders', { id: 7 })
  await rig.advance('2h')
  expect(await rig.read('orders')).toEqual([])
  const goal = { stream: 'orders', on: { customerId: 'id' } }
  const definition = { entry: [{ stream: 'customers' }], ...HELLO, goal }
  await rig.call((millrace) => millrace.publishJourney({ name: 'buy', definition }))
  await rig.send('orders', { id: 8 })
  expect((await rig.use(({ context }) => statusOf(context.runtime, SERVICES.engine))).warnings).toEqual([])
})

test('what was caught up with under a clock that was ahead lets nobody go once it is set back', async () => {
  const clock = new SettableClock()
  const bell = new Bell(clock)
  const wake = (): void => bell.ring()
  const shop = { clock, wake, state: { ticket: 0 }, roster: { open: [] }, catchUp: async () => [] }
  const horizon = new Horizon(shop as unknown as Workshop)
  horizon.move()
  await bell.wait(0)
  expect(horizon.stamp).toBe(stampOf(clock.nowMs(), 1))
  clock.errorMs = -1000
  expect(horizon.stamp).toBe('')
})

test('a run is idle when a journey is at its end and the paused control stage cannot say so', async () => {
  const steps = { first: { delay: '2d', next: 'hello' }, hello: email('Hello') }
  const rig = await JourneyRig.start(project({ steps, complete: { at: '2026-01-02' } }))
  await rig.send('customers', gold(1))
  await rig.call((millrace) => millrace.pause({ name: SERVICES.control }))
  await rig.advance('3d')
  expect(await mails(rig)).toEqual([])
})

test("another program's header called sequence makes no message a repeat", () => {
  const message = { stream: 'EMAIL_RESPONSES', key: 'null', payload: '{}', timeMs: 0 }
  const heard = {}
  const repeats = ['batch/2', 'batch/1'].map((sequence) =>
    isRepeat({ ...message, headers: { sequence } }, heard),
  )
  expect([repeats, heard]).toEqual([[false, false], {}])
})

test.for([-3_600_000, 3_600_000])(
  'the pause in an outage keeps its length when the clock moves by %i ms',
  async (errorMs) => {
    const clock = new SettableClock()
    const setup = { outside: { channel: { concurrency: 4 } } }
    const courier = new Courier({ clock, setup } as unknown as Workshop, new Map())
    await courier.connect({ name: 'mail' } as Connection)
    courier.noteOutage('mail', 'it is away')
    clock.errorMs = errorMs
    expect(courier.opensMs('mail', clock.nowMs()) - clock.nowMs()).toBe(500)
    clock.advance(500)
    expect(courier.opensMs('mail', clock.nowMs())).toBeLessThanOrEqual(clock.nowMs())
  },
)
