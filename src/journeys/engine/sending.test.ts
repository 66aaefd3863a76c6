import { expect, onTestFinished, test } from 'vitest'
import { statusOf, until, upTo } from '../../runtime/testing/rig.ts'
import { MailServer } from '../channels/testing/mail-server.ts'
import { email, endings, gold, project } from '../testing/projects.ts'
import { JourneyRig } from '../testing/rig.ts'

const TWICE = { hello: email('Hello', { next: 'again' }), again: email('Again') }

async function mailing(journey: object) {
  const server = await MailServer.start({ disabledCommands: ['STARTTLS'] })
  onTestFinished(() => server.close())
  const rig = await JourneyRig.start(
    project(journey, { connections: { out: { type: 'smtp', url: server.url } } }),
  )
  const received = () => server.mails.map(({ to, parsed }) => `${to.split('@')[0]} ${parsed.subject}`).sort()
  /** Does not wait for what follows. */
  const enter = (...ids: number[]) =>
    rig.use(({ context }) =>
      context.streams.sendValues(
        'customers',
        ids.map((id) => gold(id)),
      ),
    )
  return { server, rig, received, enter }
}

test('a 5xx is a bounce and never sent again, and a 4xx is tried again with back-off', async () => {
  const { server, rig, received } = await mailing({ steps: TWICE })
  const tries: string[] = []
  server.answers.to = (address) => {
    const second = rig.clock.monotonicMs() / 1000
    tries.push(`${address.slice(0, 2)} ${second}`)
    return address.startsWith('p1')
      ? '550 5.1.1 No such user'
      : second < 7
        ? '451 4.7.1 Greylisted'
        : undefined
  }
  await rig.send('customers', gold(1), gold(2))
  for (let second = 0; second < 8; second++) await rig.advance('1s')
  expect(tries.sort()).toEqual(['p1 0', 'p2 0', 'p2 1', 'p2 3', 'p2 7', 'p2 7'])
  expect(received()).toEqual(['p2 Again', 'p2 Hello'])
  expect(await rig.read('EMAIL_RESPONSES')).toMatchObject([
    { touchPointId: 'welcome#hello', audienceId: '1', eventId: 'bounce' },
  ])
  expect(await rig.outgoing()).toHaveLength(3)
})

test('long messages leave in several commits, in their order', async () => {
  const hello = { email: { ...email('Hello').email, html: 'x'.repeat(200_000) } }
  const rig = await JourneyRig.start(project({ steps: { hello } }))
  await rig.send('customers', ...upTo(45).map((id) => gold(id)))
  const sent = (await rig.read('JOURNEY_EVENTS')).filter(({ state }) => state === 'EMAIL_SENT')
  expect(sent.map(({ numberRecords }) => numberRecords)).toEqual([21, 21, 3])
  expect(sent.flatMap(({ listRecords }) => listRecords)).toEqual(upTo(45).map(String))
})

test('a send that is put off for too long goes to the replay queue', async () => {
  const hello = { email: { ...email('Hello').email, retryFor: '1h' } }
  const { server, rig, received } = await mailing({ steps: { hello } })
  server.answers.to = () => '452 4.2.2 Mailbox full'
  await rig.send('customers', gold(1))
  await rig.advance('1h')
  expect(await rig.queued('welcome')).toMatchObject([{ group: 'Connectivity' }])
  server.answers = {}
  await rig.call((millrace) => millrace.replay({ all: true }))
  expect(received()).toEqual(['p1 Hello'])
})

test('refused credentials pause the journey, and nobody is lost', async () => {
  const { server, rig, received } = await mailing({ steps: { hello: email('Hello') } })
  server.answers.from = () => '530 5.7.0 Authentication required'
  await rig.send('customers', gold(1), gold(2))
  const status = await rig.use(({ context }) => statusOf(context.runtime, 'welcome'))
  expect(status).toMatchObject({
    state: 'paused',
    warnings: [{ cause: expect.stringContaining('Authentication required') }],
  })
  expect(await rig.read('JOURNEY_ENGINE_ERRORS')).toMatchObject([{ id: 'welcome', state: 'CRITICAL' }])
  server.answers = {}
  await rig.advance('1m')
  expect(received()).toEqual([])
  await rig.call((millrace) => millrace.resume({ name: 'welcome' }))
  expect(received()).toEqual(['p1 Hello', 'p2 Hello'])
})

test('while the server is away its messages wait, and are then sent once', async () => {
  const { server, rig, enter } = await mailing({ steps: { hello: email('Hello') } })
  await server.close()
  await enter(...upTo(20))
  await until(async () => (await rig.read('JOURNEY_ENGINE_ERRORS')).length > 0)
  await rig.stop()
  const back = await MailServer.start({ disabledCommands: ['STARTTLS'] }, server.port)
  onTestFinished(() => back.close())
  await rig.start()
  expect(back.mails.map(({ to }) => to).sort()).toEqual(
    upTo(20)
      .map((id) => `p${id}@example.com`)
      .sort(),
  )
  expect(await rig.read('JOURNEY_ENGINE_ERRORS')).toMatchObject([{ id: 'out', state: 'HIGH' }])
  expect(await rig.outgoing()).toHaveLength(20)
})

test.each([
  ['pause', []],
  ['stopJourney', ['1 stopped']],
])('a send that is under way at a %s finishes, and none follows', async (order, ends) => {
  const { server, rig, received, enter } = await mailing({ steps: TWICE })
  let release: (() => void) | undefined
  server.answers.data = () => new Promise((resolve) => (release = () => resolve(undefined)))
  await enter(1)
  await until(() => release !== undefined)
  await rig.use(async ({ context: { runtime, streams } }) => {
    if (order === 'pause') return runtime.setPaused('welcome', true)
    await streams.sendValues('JOURNEY_DATA', [{ data: { query: order, id: 'welcome' } }])
    await runtime.catchUp(['journeys.control'])
  })
  release()
  const sent = async () => (await rig.use(({ context }) => statusOf(context.runtime, 'welcome'))).counts.sent
  await until(async () => (await sent()) === 1)
  await rig.idle()
  expect(received()).toEqual(['p1 Hello'])
  expect(await endings(rig)).toEqual(ends)
})
