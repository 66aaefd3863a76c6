// What must hold at the end. What is expected comes from the source database and the sensors, never from Millrace.

import { expect } from 'vitest'
import { groupBy } from '../../src/model/group-by.ts'
import { parseLines } from '../support/workspace.ts'
import { expectNoCrash } from './flow.ts'
import type { Rig } from './rig/rig.ts'
import { PATIENCE_MS, until } from './rig/until.ts'

export type Counts = Record<string, number>

const PATIENT = { timeout: PATIENCE_MS, interval: 200 }

const DOCUMENTS = `
  SELECT *, (
    SELECT coalesce(jsonb_agg(to_jsonb(o) - 'total' || jsonb_build_object('cents', total * 100) ORDER BY id), '[]')
    FROM orders o WHERE customer = c.id AND status <> 'cancelled'
  ) AS orders FROM customers c ORDER BY id`

const DELIVERED_DOCUMENTS = `
  SELECT id::int, email, name, tier, promotion::int, serial::int, orders
  FROM warehouse.documents WHERE NOT _deleted ORDER BY id`

/** Call it once the traffic has stopped. It stops the workers, and gives the counts of what it has compared. */
export async function expectIntact(rig: Rig): Promise<Counts> {
  const counts = {
    ...(await expectOrderChanges(rig)),
    ...(await expectDocuments(rig)),
    ...(await expectReadings(rig)),
    ...(await expectMails(rig)),
  }
  const { ok, stages } = await ask(rig, 'verify', 'POST')
  const checked = stages.filter(({ state }) => state !== 'skipped')
  expect({ ok, checked }).toMatchObject({ ok: true, checked: [{ state: 'same' }, { state: 'same' }] })
  expect(await ask(rig, 'errors')).toMatchObject({ errors: [] })
  expectNoCrash(rig)
  expect(await Promise.all(rig.workers.map((worker) => worker.stop()))).toEqual(rig.workers.map(() => 0))
  return counts
}

/** Every version and every delete of an order is a row: once, or on Kafka at least once. */
async function expectOrderChanges({ shop, setUp }: Rig): Promise<Counts> {
  const rowsOf = (table: string): string => `SELECT id::int, serial::int FROM ${table}`
  const delivered = `SELECT id::int, CASE WHEN NOT _deleted THEN serial::int END FROM warehouse.priced`
  const history = rowsOf('order_history')
  await expect.poll(() => shop.rows(`${history} EXCEPT ALL ${delivered}`), PATIENT).toEqual([])
  expect(await shop.rows(`${delivered} EXCEPT ${history}`), 'changes that never were').toEqual([])
  const repeats = await shop.rows(`${delivered} EXCEPT ALL ${history}`)
  if (setUp === 'embedded') expect(repeats, 'repeated changes').toEqual([])
  return { 'order changes': (await shop.rows(history)).length, 'order changes repeated': repeats.length }
}

/** The view and its upsert both equal the join that PostgreSQL computes. */
async function expectDocuments(rig: Rig): Promise<Counts> {
  const expected = await rig.shop.rows(DOCUMENTS)
  await expect.poll(() => rig.shop.rows(DELIVERED_DOCUMENTS), PATIENT).toEqual(expected)
  expect(await linesOf(rig, 'dump documents')).toEqual(expected)
  return { documents: expected.length }
}

/** Each publish is a record, at QoS 2 only one, and the warehouse has each record. */
async function expectReadings(rig: Rig): Promise<Counts> {
  const { shop, sensors, setUp, bounds } = rig
  const unanswered = (): string[] =>
    sensors.flatMap(({ name, sent, acknowledged }) => (acknowledged < sent ? name : []))
  await expect.poll(unanswered, PATIENT).toEqual([])
  const published = sensors.flatMap(({ name, sent }) =>
    Array.from({ length: sent }, (_, at) => `${name} ${at + 1}`),
  )
  const readDelivered = async (): Promise<string[]> =>
    (await shop.rows('SELECT sensor, count FROM warehouse.readings')).map(
      ({ sensor, count }) => `${sensor} ${count}`,
    )
  await expect.poll(async () => lacking(published, await readDelivered()), PATIENT).toEqual([])

  const delivered = await readDelivered()
  expect(lacking(delivered, published), 'readings that never were').toEqual([])
  const exact = (readings: string[]): string[] =>
    readings.filter((reading) => reading.includes('qos2')).sort()
  if (setUp === 'embedded') expect(exact(delivered)).toEqual(exact(published))
  if (!bounds) {
    const stored = (await linesOf(rig, 'tables read sensors')).map(
      (each) => `${each.sensor} ${each.source_payload}`,
    )
    expect(lacking(published, stored), 'publishes without a record').toEqual([])
    expect(exact(stored)).toEqual(exact(published))
  }
  return { publishes: published.length, 'publishes repeated': delivered.length - published.length }
}

/**
 * Each promotion begins one run. Its first mail, with `inDoubt: resend`, arrives at least once and always with one id.
 * Its second, with `skip`, arrives at most once, and is missing only if the journey's report has it as in doubt.
 */
async function expectMails(rig: Rig): Promise<Counts> {
  const promotions = await rig.shop.rows('SELECT * FROM promotions')
  const report = () => ask(rig, 'journeys/welcome/report')
  await until(async () => (await report()).endings.finished >= promotions.length)
  const { entered, endings, steps } = await report()
  expect({ entered, ...endings }).toEqual({ entered: promotions.length, finished: promotions.length })

  const [hellos, offers] = ['hello', 'offer'].map((step) =>
    promotions.map(({ email, promotion }) => `${email} ${step} ${promotion}`),
  )
  const { mails } = rig.postOffice
  const copies = groupBy(mails, ({ to, parsed }) => `${to} ${parsed.subject}`)
  const arrived = [...copies.keys()]
  expect(lacking(arrived, [...hellos, ...offers]), 'mails that nobody was due').toEqual([])
  expect(lacking(hellos, arrived), 'first mails that never came').toEqual([])
  expect(
    offers.filter((offer) => (copies.get(offer)?.length ?? 0) > 1),
    'second mails that came twice',
  ).toEqual([])
  const idsOf = (some: typeof mails): number => new Set(some.map(({ parsed }) => parsed.messageId)).size
  expect(
    arrived.filter((mail) => idsOf(copies.get(mail) ?? []) > 1),
    'repeats with another id',
  ).toEqual([])
  expect(idsOf(mails)).toBe(copies.size)

  const skipped = lacking(offers, arrived).length
  expect(skipped).toBeLessThanOrEqual(steps.at(-1).outcomes['in doubt'] ?? 0)
  return {
    mails: 2 * promotions.length,
    'mails repeated': mails.length - copies.size,
    'mails skipped': skipped,
  }
}

function lacking(wanted: readonly string[], found: readonly string[]): string[] {
  const have = new Set(found)
  return wanted.filter((item) => !have.has(item))
}

// biome-ignore lint/suspicious/noExplicitAny: each route has a reply of its own
async function ask({ workers }: Rig, route: string, method = 'GET'): Promise<any> {
  const response = await fetch(`${workers[0].url}/v1/${route}`, { method })
  if (!response.ok) throw new Error(`${route} answered ${response.status}: ${await response.text()}`)
  return response.json()
}

async function linesOf(rig: Rig, command: string): Promise<Record<string, unknown>[]> {
  const { status, stdout, stderr } = await rig.start(command).ended
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  return parseLines(stdout)
}
