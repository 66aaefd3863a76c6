import { expect, test } from 'vitest'
import type { Advance, Destination, Row } from '../../destination.ts'
import { flagged, live, parcelOf } from '../rows.ts'
import { type NewRig, range, TRACK } from './rig.ts'

export function insertContract(rig: NewRig): void {
  test('appends every variation in order, whatever its action', async () => {
    const { put, del, retire, write, appended } = rig({ onDelete: 'delete' })
    const [newer, older] = [2, 1].map((version) => ({ id: 7, version, name: `v${version}` }))
    await write([put(newer), del({ id: 3 }), put(older)])
    await write([put(older), retire({ id: 7, version: 3 }), put(newer)])
    expect(await appended()).toEqual([
      ...[live(newer), flagged({ id: 3 }), live(older)],
      ...[live(older), flagged({ id: 7, version: 3 }), live(newer)],
    ])
  })

  test('appends rows without a key', async () => {
    const { put, write, appended } = rig({ key: [] })
    const records = range(50).map((count) => ({ version: 1, [count % 3 ? 'a' : 'b']: 50 - count }))
    await write(records.map(put))
    expect(await appended()).toEqual(records.map(live))
  })
}

export function marksContract(rig: NewRig): void {
  const first = { track: TRACK, from: undefined, to: 'one' }
  const second = { track: TRACK, from: 'one', to: 'two' }
  const idsOf = (rows: { id?: unknown }[]) => rows.map(({ id }) => id)

  test('are kept with the rows, and across reopening', async () => {
    const { destination, reopen, put, appended } = rig()
    expect(await destination.mark?.(TRACK)).toBeUndefined()
    await append(destination, first, put({ id: 1 }))
    await append(destination, second, put({ id: 2 }))
    await destination.close()
    expect(await reopen().destination.mark?.(TRACK)).toBe('two')
    expect(idsOf(await appended())).toEqual([1, 2])
  })

  test('may be as long and as odd as is allowed', async () => {
    const { destination, reopen, put } = rig()
    const track = 'aZ0_.-'.padEnd(255, 'x')
    const to = `$${String.fromCharCode(...range(95).map((code) => code + 32))}`.padEnd(8000, '"')
    await destination.mark?.(track)
    await append(destination, { track, from: undefined, to }, put({ id: 1 }))
    expect(await reopen().destination.mark?.(track)).toBe(to)
  })

  test.each([undefined, 'other', 'ONE', 'one '])('that are not at %j stop the write', async (from) => {
    const { destination, reopen, put, appended } = rig()
    await destination.mark?.(TRACK)
    await append(destination, first, put({ id: 1 }))
    await expect(append(destination, { ...second, from }, put({ id: 2 }))).rejects.toMatchObject({
      problems: [{ code: 'Connectivity' }],
    })
    expect(await reopen().destination.mark?.(TRACK)).toBe('one')
    expect(idsOf(await appended())).toEqual([1])
  })

  test.each([first, second])('let one of two writers go on to $to', async (advance) => {
    const { destination, reopen, put, appended } = rig()
    await destination.mark?.(TRACK)
    if (advance === second) await append(destination, first, put({ id: 0 }))
    const rivals = [destination, reopen().destination]
    for (const rival of rivals) await rival.mark?.(TRACK)
    const outcomes = await Promise.allSettled(rivals.map((rival) => append(rival, advance, put({ id: 1 }))))
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected'])
    expect(idsOf(await appended())).toEqual(advance === second ? [0, 1] : [1])
  })

  test('are apart for each track and each table', async () => {
    const { destination, reopen, put } = rig()
    const tracks = ['load', 'Load', 'load.1']
    for (const track of tracks) {
      expect(await destination.mark?.(track)).toBeUndefined()
      await append(destination, { track, from: undefined, to: track }, put({ id: 1 }))
    }
    const again = reopen().destination
    for (const track of tracks) expect(await again.mark?.(track)).toBe(track)
    expect(await rig().destination.mark?.('load')).toBeUndefined()
  })

  test('tell whether a write that was cut off by closing has to be made again', async () => {
    const { destination, reopen, put, appended } = rig()
    const rows = [put({ id: 2 }), put({ id: 3 })]
    await destination.mark?.(TRACK)
    await append(destination, first, put({ id: 1 }))
    await Promise.allSettled([append(destination, second, ...rows), destination.close()])
    const resume = async () => {
      const again = reopen().destination
      if ((await again.mark?.(TRACK)) === 'one') await append(again, second, ...rows)
    }
    // The write that was cut off may still overtake the first attempt.
    await resume().catch(resume)
    expect(idsOf(await appended())).toEqual([1, 2, 3])
  })
}

async function append(destination: Destination, advance: Advance, ...rows: Row[]): Promise<void> {
  await destination.write(parcelOf(rows, { advance }))
  if (destination.settle) expect((await destination.settle(advance.track)).count).toBe(0)
}
