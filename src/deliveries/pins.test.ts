import { describe, expect, test, vi } from 'vitest'
import { upTo } from '../runtime/testing/rig.ts'
import { Refused } from './destination.ts'
import { SqlDestination } from './sql/sql-destination.ts'
import { DeliveryRig, put, remove } from './testing/rig.ts'

const BACK_AGAIN = [put({ id: 1, v: 1 }), remove(1), put({ id: 1, v: 2 })]
const ALIVE = [{ id: 1, v: 2, _deleted: false }]

describe.each([1, 1000])(
  'in batches of %i, a delete without a variation spares what came after it',
  (batchSize) => {
    const open = () => DeliveryRig.onSqlite({ deliveries: { out: { batchSize } } })

    test('in a load', async () => {
      const rig = await open()
      await rig.deliver(...BACK_AGAIN)
      await rig.deliveries.load('out', {})
      await rig.runtime.idle()
      expect(await rig.site.rows('out')).toEqual(ALIVE)
    })

    test('when the delivery is renamed', async () => {
      const rig = await open()
      await rig.deliver(...BACK_AGAIN)
      await rig.restart({ deliveries: { renamed: { table: 'out', batchSize: 1 } } })
      await rig.runtime.idle()
      expect(await rig.site.rows('out')).toEqual(ALIVE)
    })

    test('when it is replayed by force', async () => {
      const rig = await open()
      rig.aroundWrite = (write, { rows }) =>
        rows.some(({ action }) => action === 'delete')
          ? Promise.reject(new Refused('Schema', 'No.'))
          : write()
      await rig.deliver(...BACK_AGAIN.slice(0, 2))
      await rig.deliver(...BACK_AGAIN.slice(2))
      rig.aroundWrite = (write) => write()
      expect(await rig.replay({}, true)).toMatchObject({ replayed: 1 })
      expect(await rig.site.rows('out')).toEqual(ALIVE)
    })
  },
)

test('deletes without a variation apply though their first look-up is refused', async () => {
  const lookUp = vi
    .spyOn(SqlDestination.prototype, 'variations')
    .mockRejectedValueOnce(new Refused('Schema', 'No.'))
  const rig = await DeliveryRig.onSqlite()
  await rig.deliver(put({ id: 1, v: 1 }), put({ id: 2, v: 1 }))
  await rig.deliver(remove(1), remove(2))
  expect(lookUp).toHaveBeenCalled()
  lookUp.mockRestore()
  expect(await rig.site.rows('out')).toMatchObject([{ _deleted: true }, { _deleted: true }])
})

test('deletes and new records of the same keys share batches', async () => {
  const rig = await DeliveryRig.onSqlite()
  await rig.deliver(...upTo(500).flatMap((id) => [remove(id), put({ id, v: 1 })]))
  expect(rig.parcels).toHaveLength(1)
})

test.each([
  [{ onDelete: 'delete' }, remove(9000, { id: 9000, v: 2 })],
  [{ where: { v: 1 } }, put({ id: 9000, v: 2 })],
])('with %j, a load does not bring back what live delivery has taken away meanwhile', async (out, change) => {
  const rig = await DeliveryRig.onSqlite({ deliveries: { out } })
  await rig.deliver(...upTo(9000).map((id) => put({ id, v: 1 })))
  await rig.site.sql('DELETE FROM out')
  let sending: Promise<void> | undefined
  rig.aroundWrite = (write) => {
    sending ??= rig.send(change)
    return sending.then(write)
  }
  await rig.deliveries.load('out', {})
  await rig.runtime.idle()
  expect((await rig.site.rows('out')).filter(({ _deleted }) => !_deleted).map(({ id }) => id)).toEqual(
    upTo(8999),
  )
})
