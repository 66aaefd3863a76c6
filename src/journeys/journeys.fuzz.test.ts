import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Api } from '../compat/unica/api.ts'
import { MillraceError } from '../model/problem.ts'
import { fuzzing } from '../model/testing/fuzz.ts'
import { email, gold, mails, project, response } from './testing/projects.ts'
import { JourneyRig } from './testing/rig.ts'

const ODD = [
  '',
  ' ',
  'a',
  'hello',
  'welcome',
  '__proto__',
  'constructor',
  'a.b',
  'a/b',
  '\0',
  '\ud800',
  '#',
  '0s',
  '999999999999w',
  '9999-12-31',
  'x'.repeat(5000),
  0,
  -1,
  0.5,
  1e300,
  null,
  true,
]
const odd = fc.oneof(fc.constantFrom(...ODD), fc.jsonValue({ maxDepth: 2 }))

/** A copy in which a few values, at any depth, are replaced, removed or renamed. */
function mutated(sample: object): fc.Arbitrary<object> {
  const change = fc.tuple(fc.nat(), fc.constantFrom('set', 'set', 'remove', 'rename'), odd)
  return fc.array(change, { minLength: 1, maxLength: 2 }).map((changes) => {
    const copy = structuredClone(sample)
    for (const [at, how, given] of changes) {
      const places = placesIn(copy)
      const [parent, key] = places[at % places.length] ?? [{}, '']
      const value = how === 'set' ? structuredClone(given) : parent[key]
      if (Array.isArray(parent)) parent.splice(Number(key), 1, ...(how === 'set' ? [value] : []))
      else {
        delete parent[key]
        const name = how === 'rename' ? JSON.stringify(given).replaceAll('"', '') : key
        if (how !== 'remove')
          Object.defineProperty(parent, name, { value, enumerable: true, configurable: true, writable: true })
      }
    }
    return copy
  })
}

function placesIn(value: unknown): [Record<string, unknown>, string][] {
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value).flatMap(([key, inner]) => [[value, key], ...placesIn(inner)])
}

function unlessExplained(error: unknown): undefined {
  if (!(error instanceof MillraceError)) throw error
}

test('any definition is refused with its problems, or runs', async () => {
  const listener = { stream: 'orders', on: { customerId: 'id' }, where: { paid: true }, lookBack: '1h' }
  const sample = {
    entry: [{ stream: 'customers', where: { tier: 'gold' }, map: { mail: 'email' } }, { source: 'crm' }],
    audience: {
      id: 'id',
      reentry: '1d',
      timeZone: 'zone',
      fields: { born: { type: 'date', pattern: 'd/M/y', masked: true } },
    },
    window: { from: '00:00', to: '18:00', days: ['thu'] },
    exit: { where: { closed: true } },
    goal: [
      { ...listener, within: '1d' },
      { step: 'hello', response: 'click' },
    ],
    complete: { count: 5, at: '2099-01-01' },
    steps: {
      lot: { random: [{ weight: 1, next: 'rich' }] },
      rich: { split: [{ where: { id: { $gte: 0 } }, next: 'date' }], else: 'paid' },
      date: { delay: { until: '2020-01-01', before: '1d', at: '09:00' }, next: 'out' },
      out: { emit: { stream: 'seen', record: { id: 'id' } }, next: 'hello' },
      hello: { email: { ...email('Hi').email, to: '{{ mail }}' }, next: 'opened' },
      opened: { engagement: { step: 'hello', response: 'open', timeout: '1d' }, else: 'paid' },
      paid: { wait: { ...listener, timeout: '1d' } },
    },
  }
  const rig = await JourneyRig.start({ ...project({}), journeys: {} })
  const name = 'trial'
  let id = 0
  const property = fc.asyncProperty(mutated(sample), async (definition) => {
    const { valid, problems } = await rig.call((millrace) => millrace.parseJourney({ name, definition }))
    expect(problems.some(({ warning }) => !warning)).toBe(!valid)
    if (!valid) return
    await rig.call((millrace) => millrace.publishJourney({ name, definition }))
    await rig.send('customers', gold(++id))
    await rig.call((millrace) => millrace.stopJourney({ name }))
  })
  await fc.assert(property, { ...fuzzing(40), endOnFailure: true })
  expect((await mails(rig)).length).toBeGreaterThan(0)
})

test('no message in an open topic, and no body on the REST route, stops a service', async () => {
  const secret = 'a secret: long enough'
  const rig = await JourneyRig.start(
    project({ steps: { hello: email('Hello') } }, { journeyEngine: { clients: { shop: { secret } } } }),
  )
  await rig.send('customers', gold(1))
  const about = { entrySourceId: 'welcome', journeyId: 'welcome' }
  const samples: [string, object][] = [
    ['STREAMING_IMPORT', { ...about, data: [{ id: 'a', email: 'a@example.com' }], metaData: {} }],
    ['BATCH_IMPORT', { ...about, data: 'people.csv', batchId: '0'.repeat(16) }],
    ['RAW_DATA_FETCH', { ...about, state: 'RAW', numberRecords: 1 }],
    [
      'EMAIL_RESPONSES',
      { ...response('hello', 1, 'bounce'), sendId: 'a-1-b-1', address: 'b@example.com', detail: 'x' },
    ],
    ['JOURNEY_PAUSE', { id: 'welcome', reason: 'x' }],
    ['JOURNEY_DATA', { data: { query: 'suppressAddress', medium: 'sms', address: '12345', reason: 'x' } }],
    ['JOURNEY_DATA', { data: { query: 'discardHeld', id: 'welcome', audienceId: 1, run: 1 } }],
    [
      'ASYNC_DATABASE_INSERTS',
      { entity: 'preview', name: 'welcome', message: { audienceId: 1 }, timestamp: '2026-01-01' },
    ],
  ]
  const messages = fc.tuple(...samples.map(([, sample]) => mutated(sample)))
  const api = await rig.use(async ({ context }) => new Api(context.journeys))
  const requestOf = (body: object, headers = {}) => ({ headers, body: Buffer.from(JSON.stringify(body)) })
  const credentials = { clientId: 'shop', clientSecret: secret }
  const { token } = JSON.parse(String((await api.logIn(requestOf(credentials))).body))
  const bodies = fc.tuple(mutated(credentials), mutated({ entrySourceCode: 'welcome', data: [{ id: 'b' }] }))
  const property = fc.asyncProperty(messages, bodies, async (payloads, [logIn, data]) => {
    await rig.call(async (millrace) => {
      for (const [index, [stream]] of samples.entries())
        await millrace.send({ stream, records: [payloads[index]] })
      expect([undefined, 400, 401]).toContain((await api.logIn(requestOf(logIn))).status)
      await api.takeData(requestOf(data, { token })).catch(unlessExplained)
    })
    await rig.call((millrace) => millrace.resume({ name: 'welcome' }))
  })
  await fc.assert(property, { ...fuzzing(10), endOnFailure: true })
  await rig.send('customers', gold(987_654))
  expect(await mails(rig)).toContain('987654 Hello')
})
