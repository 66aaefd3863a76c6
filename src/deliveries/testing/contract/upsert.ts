import { expect, test } from 'vitest'
import { numberFrom } from '../../../model/exact-number.ts'
import { type Json, parseJson } from '../../../model/json.ts'
import { flagged, live, rowsFor } from '../rows.ts'
import type { NewRig } from './rig.ts'

const ADA = { id: 1, version: 5, name: 'Ada' }

/** The variation of a delete of `ADA`, and whether it applies. */
const DELETES: [Json, boolean][] = [
  [6, true],
  [5, true],
  [4, false],
  [null, false],
]

export function deletesContract(rig: NewRig): void {
  for (const action of ['del', 'retire'] as const) {
    test.each(DELETES)(`${action} of 5 with %s sets only it and the flag: %s`, async (version, applies) => {
      const { put, write, stored, [action]: remove } = rig()
      await write([put(ADA)])
      await write([remove({ id: 1, version, name: 'other' })])
      expect(await stored()).toEqual([applies ? flagged({ ...ADA, version }) : live(ADA)])
    })

    test(`${action} with onDelete: delete removes a row by the same rule, and makes none`, async () => {
      const { put, write, stored, [action]: remove } = rig({ onDelete: 'delete' })
      await write(DELETES.map((_, id) => put({ ...ADA, id })))
      await write([...DELETES.map(([version], id) => remove({ id, version })), remove({ id: 9, version: 1 })])
      expect(await stored()).toEqual([live({ ...ADA, id: 2 }), live({ ...ADA, id: 3 })])
    })
  }

  test('a missing row is made, so that only a newer put brings it back', async () => {
    const { put, del, write, stored } = rig({ types: { name: 'string' } })
    await write([del(ADA)])
    await write([put({ id: 1, version: 4, name: 'late' })])
    await write([put({ id: 1, version: 5, name: 'equal' })])
    expect(await stored()).toEqual([flagged(ADA)])
    await write([put({ id: 1, version: 6, name: 'back' })])
    expect(await stored()).toEqual([live({ id: 1, version: 6, name: 'back' })])
  })

  test('a row without a variation gives way to anything', async () => {
    const { put, del, write, stored } = rig()
    await write([del({ id: 1 }), del({ id: 2 }), del({ id: 3 })])
    await write([put({ id: 1, version: -1 }), del({ id: 2, version: -1 }), del({ id: 3 })])
    expect(await stored()).toEqual([
      live({ id: 1, version: -1 }),
      flagged({ id: 2, version: -1 }),
      flagged({ id: 3 }),
    ])
  })

  test('retire makes no row', async () => {
    const { put, retire, write, stored } = rig()
    await write([retire({ id: 1, version: 9 })])
    expect(await stored()).toEqual([])
    await write([put(ADA)])
    expect(await stored()).toEqual([live(ADA)])
  })

  test.each(['flag', 'delete'] as const)('follow a put in one parcel, also twice: %s', async (onDelete) => {
    const { put, del, retire, write, stored } = rig({ onDelete })
    const [bo, cy] = [2, 3].map((id) => ({ ...ADA, id }))
    const rows = [put(ADA), del({ id: 1, version: 5 }), put(bo), put(cy), retire({ id: 2, version: 6 })]
    const gone = onDelete === 'flag' ? [flagged(ADA), flagged({ ...bo, version: 6 })] : []
    for (const parcel of [rows, rows]) {
      await write(parcel)
      expect(await stored()).toEqual([...gone, live(cy)])
    }
  })
}

export function keysContract(rig: NewRig): void {
  const texts = ['a', 'A', 'a ', 'á', '', '1', '01', '$a', "'"]
  const longs = ['9007199254740992', '9007199254740993'].map(numberFrom)

  test.each([
    ['texts that differ in case, accents or spaces', ['code'], texts.map((code) => ({ code }))],
    ['numbers above 2^53', ['code'], longs.map((code) => ({ code }))],
    ['several fields', ['a', 'b'], [1, 2].flatMap((a) => ['x', 'y'].map((b) => ({ a, b })))],
  ])('tells apart %s', async (_, key, keys) => {
    const { destination, put, write, stored } = rig({ key })
    const records = keys.map((fields, id) => ({ ...fields, id, version: id + 1 }))
    await write(records.map((record) => put({ ...record, version: 0 })))
    await write(records.map(put))
    expect(await stored()).toEqual(records.map(live))
    const variations = await destination.variations?.(keys.map(put))
    expect(variations?.map(parseJson)).toEqual(records.map(({ version }) => version))
  })

  test('takes the key from the rows where the target has none', async () => {
    const { target, reopen, write, stored } = rig({ key: [] })
    const { put } = rowsFor(target, ['id'])
    await write([put(ADA)])
    const again = reopen()
    expect(await again.destination.inspect()).toEqual([])
    await again.write([put({ id: 1, version: 6 }), put({ ...ADA, id: 2 })])
    expect(await stored()).toEqual([live({ id: 1, version: 6 }), live({ ...ADA, id: 2 })])
  })
}

export function columnsContract(rig: NewRig, replacesWhole: boolean): void {
  test('a null empties a column', async () => {
    const { put, write, stored } = rig()
    await write([put({ ...ADA, nested: { a: 1 } })])
    await write([put({ id: 1, version: 6, name: null, nested: null })])
    expect(await stored()).toEqual([live({ id: 1, version: 6 })])
  })

  test('a put empties a known column that it lacks, also after reopening', async () => {
    const { reopen, put, write, stored } = rig()
    await write([put(ADA)])
    await reopen().write([put({ id: 1, version: 6 })], { known: ['id', 'version', 'name', '_deleted'] })
    expect(await stored()).toEqual([live({ id: 1, version: 6 })])
  })

  if (!replacesWhole)
    test('a put leaves alone a column that the delivery never filled', async () => {
      const { reopen, put, write, stored } = rig()
      await write([put(ADA)])
      await reopen().write([put({ id: 1, version: 6 })])
      expect(await stored()).toEqual([live({ ...ADA, version: 6 })])
    })

  test('a nested value is replaced whole', async () => {
    const { put, write, stored } = rig()
    await write([put({ id: 1, version: 1, nested: { a: 1, b: 1 } })])
    await write([put({ id: 1, version: 2, nested: { b: 2 } })])
    expect(await stored()).toEqual([live({ id: 1, version: 2, nested: { b: 2 } })])
  })

  test('excluded rows are not written', async () => {
    const { put, write, stored } = rig()
    await write([put(ADA)], { excluded: [put({ id: 1, version: 4, old: 'a' }), put({ id: 2, version: 1 })] })
    expect(await stored()).toEqual([live(ADA)])
  })
}
