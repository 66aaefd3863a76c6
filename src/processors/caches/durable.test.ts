import { expect, test } from 'vitest'
import { openSqliteStorage } from '../../storage/sqlite/sqlite-storage.ts'
import { newSite } from '../../storage/testing/site.ts'
import { DurableState } from './durable.ts'
import { cacheContract } from './testing/contract.ts'

async function openStorage() {
  const storage = await newSite(openSqliteStorage).open()
  return { storage, table: await storage.store.table({ name: 'state' }) }
}

// Each call has a state of its own, so that all of it goes through the store.
cacheContract(async () => {
  const { storage, table } = await openStorage()
  const through =
    (op) =>
    async (...values) => {
      const state = new DurableState(table, 2 ** 20)
      const result = await state.cache('a')[op](...values)
      await storage.commit({ writes: state.drain(), messages: [] })
      return result
    }
  return { get: through('get'), set: through('set'), update: through('update'), delete: through('delete') }
})

test('state that is larger than its memory stays right', async () => {
  const { storage, table } = await openStorage()
  const state = new DurableState(table, 2 ** 20)
  const cache = state.cache('a')
  const large = JSON.stringify('x'.repeat(2 ** 20 - 2))
  await expect(cache.set('0', `${large} `)).rejects.toThrow('larger than 1 MiB')
  for (let key = 0; key < 20; key++) await cache.set(String(key), large)
  const mark = state.mark()
  await cache.delete('0')
  state.undo(mark)
  await storage.commit({ writes: state.drain(), messages: [] })
  for (let key = 0; key < 20; key++) expect(await cache.update(String(key), '0', 1)).toBe(2)
})

test('what one message may write is bounded, and costs the next nothing', async () => {
  const state = new DurableState((await openStorage()).table, 2 ** 20)
  const cache = state.cache('a')
  const large = JSON.stringify('x'.repeat(2 ** 20 - 2))
  const mark = state.mark()
  for (let key = 0; key < 32; key++) await cache.set(String(key), large)
  await expect(cache.set('32', '1')).rejects.toThrow('more than 32 MiB')
  state.undo(mark)
  state.mark()
  expect(state.changedCharacters).toBe(0)
  expect(await cache.set('0', '1')).toBe(1)
})
