import fc from 'fast-check'
import { expect, test } from 'vitest'
import { numberFrom } from '../../../model/exact-number.ts'
import { type Json, parseJson } from '../../../model/json.ts'
import type { FieldType } from '../../../model/stream.ts'
import { Outage, type Row } from '../../destination.ts'
import { live, type TargetDraft } from '../rows.ts'
import { type NewRig, range } from './rig.ts'

const numbers = (...texts: string[]) => texts.map(numberFrom)
const TIMES = ['2025-12-31T23:59:59.999999Z', '2026-01-01T00:00:00.000001Z', '2026-01-01T00:00:00.000002Z']

/** Three rising variations of each kind. */
const RISING: [string, FieldType, Json[]][] = [
  ['small numbers', 'integer', [-1, 9, 10]],
  ['numbers above 2^53', 'integer', numbers('9007199254740992', '9007199254740993', '9007199254740994')],
  ['decimals', 'decimal', numbers('9.5', '10.00000000000000000001', '10.00000000000000000002')],
  ['times', 'timestamp', TIMES],
]

export function variationsContract(rig: NewRig): void {
  test.each(RISING)('only a higher one replaces a row: %s', async (_, type, [low, middle, high]) => {
    const { destination, put, write, stored } = rig({ types: { version: type } })
    await write([put({ id: 1, version: middle, name: 'first' })])
    await write([put({ id: 1, version: low, name: 'older' })])
    await write([put({ id: 1, version: middle, name: 'equal' })])
    expect(await stored()).toEqual([live({ id: 1, version: middle, name: 'first' })])
    await write([put({ id: 1, version: high, name: 'newer' })])
    expect(await stored()).toEqual([live({ id: 1, version: high, name: 'newer' })])
    expect((await destination.variations?.([put({ id: 1 })]))?.map(parseJson)).toEqual([high])
  })

  test('the columns of the variation, the flag and the key may have any name', async () => {
    const draft: TargetDraft = { key: ['Group'], variation: 'Order "by"', deleted: 'is gone', supplied: [] }
    const { put, del, write, stored } = rig(draft)
    await write([put({ Group: 1, 'Order "by"': 10, name: 'newer' })])
    await write([put({ Group: 1, 'Order "by"': 9, name: 'older' })])
    await write([del({ Group: 1, 'Order "by"': 11 })])
    expect(await stored()).toEqual([{ Group: 1, 'Order "by"': 11, name: 'newer', 'is gone': true }])
  })

  test('each row of a parcel is compared by itself', async () => {
    const { put, write, stored } = rig()
    await write([put({ id: 1, version: 5 }), put({ id: 2, version: 5 })])
    await write([put({ id: 1, version: 4 }), put({ id: 2, version: 6 }), put({ id: 3, version: 1 })])
    expect((await stored()).map(({ version }) => version)).toEqual([5, 6, 1])
  })

  test('tells the stored ones in the order asked, and null where there is none', async () => {
    const { destination, put, del, write } = rig()
    const asked = [3, 9, 1, 2, 4, 1].map((id) => del({ id }))
    expect(await destination.variations?.(asked)).toEqual(asked.map(() => 'null'))
    await write([put({ id: 1, version: 10 }), del({ id: 2, version: 20 }), put({ id: 3, version: 30 })])
    await write([del({ id: 4 })])
    expect((await destination.variations?.(asked))?.map(parseJson)).toEqual([30, null, 10, 20, null, 10])
  })

  test('the highest wins among writers that race, from the making of the table on', async () => {
    const { reopen, put, stored } = rig()
    const [ids, versions] = [range(20), range(12)]
    const shuffled = fc.shuffledSubarray(versions, { minLength: versions.length })
    const orders = fc.sample(shuffled, { seed: 1, numRuns: ids.length })
    const parcels = versions.map((turn) =>
      ids.map((id) => put({ id, version: orders[id][turn], name: `v${orders[id][turn]}` })),
    )
    const deliver = async (share: Row[][]) => {
      let { write } = reopen()
      for (const rows of share)
        await write(rows).catch((error) => {
          // Such as a deadlock, which a delivery waits out.
          if (!(error instanceof Outage)) throw error
          write = reopen().write
          return write(rows)
        })
    }
    await Promise.all([deliver(parcels.slice(0, 6)), deliver(parcels.slice(6))])
    expect(await stored()).toEqual(ids.map((id) => live({ id, version: 11, name: 'v11' })))
  })
}
