import { expect, test } from 'vitest'
import { live } from '../rows.ts'
import type { NewRig } from './rig.ts'

/** What holds of opening, inspecting and closing, with either method. */
export function lifeContract(rig: NewRig): void {
  test('finds no fault with a missing table or with its own, and changes neither', async () => {
    const { destination, reopen, put, write, stored } = rig()
    expect(destination.bytesMax).toBeGreaterThan(0)
    expect(await destination.inspect()).toEqual([])
    expect(await stored()).toEqual([])
    await write([put({ id: 1, version: 1 })])
    expect(await reopen().destination.inspect()).toEqual([])
    expect(await stored()).toEqual([live({ id: 1, version: 1 })])
  })

  test('goes on after it is reopened, also with a new field', async () => {
    const { destination, reopen, put, write, stored } = rig()
    await write([put({ id: 1, version: 1 })])
    await destination.close()
    await reopen().write([put({ id: 2, version: 1, fresh: 'a' })])
    expect(await stored()).toEqual([live({ id: 1, version: 1 }), live({ id: 2, version: 1, fresh: 'a' })])
  })

  test('closes unused, and twice', async () => {
    const { destination } = rig()
    await expect(destination.close()).resolves.toBeUndefined()
    await expect(destination.close()).resolves.toBeUndefined()
  })

  test('ends a call that is under way when it is closed', async () => {
    const { destination, put, write, stored } = rig()
    const record = { id: 1, version: 1 }
    const [call, closing] = await Promise.allSettled([write([put(record)]), destination.close()])
    expect(closing.status).toBe('fulfilled')
    // A destination that does not wait for anything may have finished first.
    if (call.status === 'fulfilled') expect(await stored()).toEqual([live(record)])
    else expect(call.reason).toBeInstanceOf(Error)
  })
}
