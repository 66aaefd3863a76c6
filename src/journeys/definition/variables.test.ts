// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a project file's variables.
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { readAll } from '../../storage/testing/messages.ts'
import { email, gold, mails, project } from '../testing/projects.ts'
import { JourneyRig } from '../testing/rig.ts'
import { OPEN_TOPICS, OWN_TOPICS } from '../topics.ts'

const name = 'welcome'

/** The journeys' rows and topics, and the replay queue. */
async function allKept(rig: JourneyRig): Promise<string> {
  const stored = await rig.use(async ({ context }) => {
    const { store, log } = context.runtime.storage
    const tables = {
      versions: [],
      people: [{ multi: false }, { multi: true }],
      notes: [{ multi: false }, { multi: false }],
    }
    const rows = Object.entries(tables).map(async ([table, indexes]) =>
      (await store.table({ name: `journeys/${table}`, indexes })).scan({ rowsMax: 100 }),
    )
    return [await Promise.all(rows), await readAll(log, [...OPEN_TOPICS, ...OWN_TOPICS])]
  })
  return JSON.stringify([stored, await rig.queued()])
}

async function refusingEcho(): Promise<{ url: string; bodies: string[] }> {
  const bodies: string[] = []
  const server = createServer(async (request, response) => {
    bodies.push(await text(request))
    response.writeHead(400).end(bodies.at(-1))
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close())
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, bodies }
}

test("a webhook's secret reaches its receiver, and is neither kept nor shown", async () => {
  const { url, bodies } = await refusingEcho()
  const body = { key: 'k_${KEY}x', price: '$${KEY}' }
  const steps = {
    look: { webhook: { connection: 'look', body: { key: '${KEY}' } }, next: 'call' },
    call: { webhook: { connection: 'hook', body } },
  }
  const connections = { look: { type: 'preview' }, hook: { type: 'webhook', url, secret: 'signing' } }
  const variables = { KEY: 'first-hidden-value' }
  const rig = new JourneyRig(project({ steps }, { connections }), { variables })
  await rig.start()
  await rig.send('customers', gold(1))
  variables.KEY = 'second-hidden-value'
  await rig.start()
  await rig.send('customers', gold(2))
  expect(bodies.map((each) => JSON.parse(each))).toEqual([
    { key: 'k_first-hidden-valuex', price: '${KEY}' },
    { key: 'k_second-hidden-valuex', price: '${KEY}' },
  ])
  const kept = await allKept(rig)
  expect(kept).toContain('answered 400')
  expect(kept).not.toContain('hidden-value')
  expect(await rig.call((millrace) => millrace.showJourney({ name, version: 1 }))).toMatchObject({
    versions: [{ version: 1 }],
    definition: { steps: { call: { webhook: { body: { key: 'k_${KEY}x', price: '${KEY}' } } } } },
  })
})

test('a variable that only steers is not hidden in a preview', async () => {
  const steps = {
    look: { webhook: { connection: 'look', body: { offer: 'lasts 3d' } }, next: 'wait' },
    wait: { delay: '${WAIT}' },
  }
  const connections = { look: { type: 'preview' } }
  const rig = new JourneyRig(project({ steps }, { connections }), { variables: { WAIT: '3d' } })
  await rig.start()
  await rig.send('customers', gold(1))
  const kept = await allKept(rig)
  expect(kept).toContain('"kind\\":\\"webhook')
  expect(kept).not.toContain('lasts ${WAIT}')
})

test('whoever meets a variable that is gone is held, and a variable that steers makes a version', async () => {
  const journey = (subject: string) =>
    project({ steps: { wait: { delay: '${WAIT}', next: 'hello' }, hello: email(subject) } })
  const variables = { WAIT: '1d', SHOP: 'Roastery' }
  const rig = new JourneyRig(journey('${SHOP}'), { variables })
  await rig.start()
  await rig.send('customers', gold(1))
  variables.WAIT = '3d'
  await rig.start()
  rig.settings = journey('Hello')
  await rig.start()
  await rig.advance('1d')
  expect(await rig.queued(name)).toMatchObject([{ reason: expect.stringContaining('the variable SHOP') }])
  await rig.call((millrace) => millrace.replay({ all: true }))
  expect(await mails(rig)).toEqual(['1 Hello'])
  expect(await rig.call((millrace) => millrace.showJourney({ name }))).toMatchObject({ version: 3 })
})

test("a value that spoils an old version's template holds its people", async () => {
  const journey = (subject: string) =>
    project({ steps: { wait: { delay: '1d', next: 'hello' }, hello: email(subject) } })
  const variables = { SHOP: 'Roastery' }
  const rig = new JourneyRig(journey('{{ "${SHOP}" }}'), { variables })
  await rig.start()
  await rig.send('customers', gold(1))
  variables.SHOP = 'A" | B "'
  rig.settings = journey('${SHOP}')
  await rig.start()
  await rig.advance('1d')
  expect(await rig.queued(name)).toMatchObject([{ reason: expect.stringContaining('cannot be read') }])
})

test('a journey that has left the file is not published with the names of its variables as text', async () => {
  const settings = project({ steps: { hello: email('${SHOP}') } })
  const rig = new JourneyRig(settings, { variables: { SHOP: 'Roastery' } })
  await rig.start()
  rig.settings = { ...settings, journeys: {} }
  await rig.start()
  await expect(rig.call((millrace) => millrace.publishJourney({ name }))).rejects.toThrow('unset-variable')
})
