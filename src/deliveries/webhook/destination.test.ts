import { describe, expect, onTestFinished, test } from 'vitest'
import type { WebhookSettings } from '../../connections/webhook/settings.ts'
import { systemClock } from '../../model/clock.ts'
import { numberFrom } from '../../model/exact-number.ts'
import { Outage, Refused } from '../destination.ts'
import { HastyClock } from '../http/testing/hasty-clock.ts'
import { parcelOf, rowsFor, type TargetDraft, targetOf } from '../testing/rows.ts'
import { openDestination } from './destination.ts'
import { isSigned, openSite } from './testing/site.ts'

async function rig(given: Partial<WebhookSettings> & { path?: string } = {}, draft: TargetDraft = {}) {
  const site = await openSite()
  const { path = '', ...rest } = given
  const settings = { ...site.settings, url: site.settings.url + path, ...rest }
  const target = targetOf({ table: 'orders', ...draft })
  const clock = new HastyClock()
  const open = (on = clock as typeof systemClock, to = target) =>
    openDestination({ name: 'hook', settings, folder: '.' }, to, on)
  const destination = open()
  onTestFinished(async () => {
    await destination.close()
    await site.remove()
  })
  const rows = rowsFor(target)
  const parcel = parcelOf([rows.put({ id: 1, version: 1 })])
  const answer = (status: number, body = '', headers = {}) =>
    site.answers.push((response) => response.writeHead(status, headers).end(body))
  const failure = () => destination.write(parcel).catch((error) => error)
  const { origin } = new URL(settings.url)
  return { ...rows, site, target, clock, open, destination, parcel, answer, failure, origin }
}

describe('a request', () => {
  test('lists the events, with exact numbers and a retirement as a delete', async () => {
    const { site, destination, put, del, retire } = await rig()
    const rows = [
      put({ id: numberFrom('9223372036854775807'), version: 2, name: 'é' }),
      del({ id: 2 }),
      retire({ id: 3, version: 4 }),
    ].map((row, index) => ({ ...row, id: `e-${index}` }))
    await destination.write(parcelOf(rows, { excluded: [put({ id: 2, version: 1 })] }))
    expect(site.requests.map(({ body }) => body)).toEqual([
      '{"type":"millrace.upsert","table":"orders","events":[' +
        '{"id":"e-0","action":"put","key":{"id":9223372036854775807},"variation":2,' +
        '"record":{"id":9223372036854775807,"version":2,"name":"é","_deleted":false}},' +
        '{"id":"e-1","action":"delete","key":{"id":2},"variation":null,' +
        '"record":{"id":2,"version":null,"_deleted":true}},' +
        '{"id":"e-2","action":"delete","key":{"id":3},"variation":4,' +
        '"record":{"id":3,"version":4,"_deleted":true}}]}',
    ])
  })

  test('may have no table and no keys', async () => {
    const { site, destination, parcel } = await rig({}, { table: '', key: [], method: 'insert' })
    await destination.write(parcel)
    const { type, table, events } = JSON.parse(site.requests[0].body)
    expect([type, table, events[0].key]).toEqual(['millrace.insert', null, {}])
  })

  test('has the same id and body whenever its rows are sent again, and a new time', async () => {
    const { site, clock, open, destination, parcel } = await rig()
    await destination.write(parcel)
    clock.advance(7000)
    await open().write(parcel)
    const [first, again] = site.requests
    expect(first.headers['webhook-id']).toMatch(/^msg_\w+$/)
    expect(again.body).toBe(first.body)
    expect(again.headers).toMatchObject({
      'content-type': 'application/json',
      'webhook-id': first.headers['webhook-id'],
      'idempotency-key': first.headers['webhook-id'],
      'webhook-timestamp': String(Number(first.headers['webhook-timestamp']) + 7),
    })
  })

  test('has another id with other rows, or for another table', async () => {
    const { site, clock, target, open, destination, parcel, put } = await rig()
    await destination.write(parcel)
    await destination.write(parcelOf([...parcel.rows, put({ id: 2 })]))
    await open(clock, { ...target, table: 'other' }).write(parcel)
    expect(new Set(site.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(3)
  })

  test('is signed with the bytes of a plain secret, and carries the headers', async () => {
    const headers = { Authorization: 'Bearer abc', 'User-Agent': 'shop' }
    const { site, destination, parcel, answer } = await rig({ secret: 'plain é', headers, path: '?a=1' })
    answer(200)
    await destination.write(parcel)
    expect(isSigned(site.requests[0], Buffer.from('plain é'))).toBe(true)
    expect(site.requests).toMatchObject([
      { url: '/hooks?a=1', headers: { authorization: 'Bearer abc', 'user-agent': 'shop' } },
    ])
  })

  test('with the wrong secret is turned away', async () => {
    const { failure, origin } = await rig({ secret: 'whsec_d3Jvbmc=' })
    expect((await failure()).problems).toEqual([
      {
        code: 'Connectivity',
        cause: `${origin} answered 401 (bad signature).`,
        fix: expect.stringContaining('"secret"'),
      },
    ])
  })
})

describe('a reply', () => {
  test.each([200, 202, 299])('of %i is a delivery, even if its body never ends', async (status) => {
    const { site, destination, parcel } = await rig()
    site.answers.push((response) => response.writeHead(status).write('and so on'))
    await expect(destination.write(parcel)).resolves.toBeUndefined()
  })

  test.each([400, 409, 413, 422])('of %i refuses the rows, and others can follow', async (status) => {
    const { site, destination, parcel, answer, failure, origin } = await rig()
    answer(status, 'no total')
    const error = await failure()
    expect(error).toBeInstanceOf(Refused)
    expect(error.group).toBe('Data validation')
    expect(error.message).toContain(`${origin} answered ${status} (no total).`)
    await destination.write(parcel)
    expect(await site.rows('orders')).toHaveLength(1)
  })

  test.each([301, 302, 307, 308, 401, 403, 404, 405, 408, 410, 415, 429, 500, 503])(
    'of %i is an outage, and leads to no other request',
    async (status) => {
      const { site, answer, failure, origin } = await rig()
      answer(status, '', { location: '/elsewhere' })
      const error = await failure()
      expect(error).toBeInstanceOf(Outage)
      expect(error.problems).toEqual([
        { code: 'Connectivity', cause: `${origin} answered ${status}.`, fix: expect.any(String) },
      ])
      expect(site.requests).toHaveLength(1)
    },
  )

  test('that asks for a short wait gets it', async () => {
    const { site, clock, destination, parcel, answer } = await rig()
    answer(429, '', { 'retry-after': '1' })
    answer(503, '', { 'retry-after': new Date(clock.nowMs() + 3000).toUTCString() })
    await destination.write(parcel)
    expect(clock.waitsMs).toEqual([1000, 2000])
    expect(await site.rows('orders')).toHaveLength(1)
  })

  test.each(['3600', '0', 'soon'])('that keeps asking to wait for %j is an outage', async (retryAfter) => {
    const { clock, answer, failure } = await rig()
    for (let count = 0; count < 10; count++) answer(429, '', { 'retry-after': retryAfter })
    expect(await failure()).toBeInstanceOf(Outage)
    expect(clock.monotonicMs()).toBeLessThanOrEqual(5000)
  })

  test('is quoted briefly and on one line, even if it never ends', async () => {
    const { site, failure, origin } = await rig()
    site.answers.push((response) => response.writeHead(500).write(`a\r\n\x1b\0\u202eb${'c'.repeat(9000)}`))
    expect((await failure()).problems[0].cause).toBe(`${origin} answered 500 (a b${'c'.repeat(297)}…).`)
  })

  test('cannot bring a secret into a message', async () => {
    const { site, failure } = await rig({
      secret: 'hush-secret',
      path: '/hush-path?key=hush-query',
      headers: { Authorization: 'Bearer hush-header', 'X-Pin': 'hush' },
    })
    site.answers.push((response, { url }) =>
      response.writeHead(404).end(`Cannot POST ${url}: hush-header, hush-query, hush-secret or hush?`),
    )
    const { message } = await failure()
    expect(message).toContain('Cannot POST')
    expect(message).not.toContain('hush')
  })
})

describe('the connection', () => {
  test('is an outage when it breaks', async () => {
    const { site, failure, origin } = await rig({ path: '/hush' })
    site.answers.push((response) => response.destroy())
    const error = await failure()
    expect(error).toBeInstanceOf(Outage)
    expect(error.message).toContain(`Connectivity: ${origin} gave no answer`)
    expect(error.message).not.toContain('hush')
  })

  test.each([
    ['a reply', () => {}],
    ['its turn', (response) => response.writeHead(429, { 'retry-after': '4' }).end()],
  ])('stops waiting for %s when it is closed', async (_, answer) => {
    const { site, open, parcel } = await rig()
    const destination = open({ ...systemClock, after: () => () => {} })
    site.answers.push(answer)
    const outcome = destination.write(parcel).catch((error) => error)
    await expect.poll(() => site.requests).toHaveLength(1)
    await destination.close()
    expect(await outcome).toBeInstanceOf(Outage)
  })

  test('is not used by an inspection', async () => {
    const { site, destination } = await rig()
    expect(await destination.inspect()).toEqual([])
    expect(site.requests).toEqual([])
  })

  test.each([
    ['http://receiver.invalid/hush', ['records and headers go to http://receiver.invalid unencrypted.']],
    ['https://receiver.invalid/', []],
    ['http://[::1]:8080/', []],
  ])('to %s gets the warnings %j', async (url, causes) => {
    const { destination } = await rig({ url })
    expect(await destination.inspect()).toMatchObject(causes.map((cause) => ({ cause, warning: true })))
  })
})
