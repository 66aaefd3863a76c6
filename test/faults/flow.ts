import { expect } from 'vitest'
import type { Rig } from './rig/rig.ts'
import { until } from './rig/until.ts'

type Marks = Record<string, number>

/** Waits until every worker listens and the snapshot has arrived. A change before that need not reach the log. */
export async function expectStarted(rig: Rig): Promise<void> {
  const { shop, workers } = rig
  const [{ customers, orders }] = await shop.rows(
    'SELECT (SELECT count(*) FROM customers) customers, (SELECT count(*) FROM orders) orders',
  )
  const hasArrived = `SELECT FROM warehouse.documents
    HAVING count(*) = ${customers} AND (SELECT count(DISTINCT id) FROM warehouse.priced) = ${orders}`
  const isStarted = async (): Promise<boolean> => {
    expectNoCrash(rig)
    return workers.every(({ url }) => url) && (await shop.rows(hasArrived).catch(() => [])).length > 0
  }
  expect(await until(isStarted), 'the first snapshot has arrived').toBe(true)
}

/**
 * Waits until something that is newer than this call has come to the end of each path, and every worker listens.
 * A mail takes by far the longest, as it waits for every stage before it to catch up.
 */
export async function expectFlowing(rig: Rig, { withMails }: { readonly withMails: boolean }): Promise<void> {
  const { shop, sensors, workers } = rig
  let marks: Marks | undefined
  let stuck = ['PostgreSQL']
  await until(async () => {
    expectNoCrash(rig)
    // A query fails on a connection from before a restart, and before a delivery has made its table.
    try {
      marks ??= {
        ...Object.fromEntries(sensors.map(({ name, sent }) => [name, sent])),
        ...(await shop.rows(SOURCE_MARKS))[0],
        ...(withMails && { mails: shop.promotions }),
      }
      const reached = await marksReached(rig)
      stuck = Object.entries(marks).flatMap(([path, mark]) => (reached[path] > mark ? [] : path))
    } catch (error) {
      stuck = [String(error)]
    }
    if (workers.some(({ url }) => !url)) stuck.push('a worker')
    return stuck.length === 0
  })
  expect(stuck, 'what has not recovered').toEqual([])
}

export function expectNoCrash({ workers }: Rig): void {
  const [crash] = workers.flatMap(({ crashes }) => crashes)
  if (crash) throw new Error(`A worker crashed. ${crash}`)
}

const SOURCE_MARKS = 'SELECT last_value::int AS documents, last_value::int AS orders FROM serials'

const WAREHOUSE_MARKS = `
  SELECT sensor AS path, max(count::text::int) AS mark FROM warehouse.readings GROUP BY sensor
  UNION SELECT 'documents', max(serial)::int FROM warehouse.documents
  UNION SELECT 'orders', max(serial)::int FROM warehouse.priced`

async function marksReached({ shop, postOffice }: Rig): Promise<Marks> {
  const marks = (await shop.rows(WAREHOUSE_MARKS)).map(({ path, mark }) => [path, mark])
  return { ...Object.fromEntries(marks), mails: postOffice.latestPromotion }
}
