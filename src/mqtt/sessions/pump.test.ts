import { expect, it } from 'vitest'
import { MemoryStore } from '../testing/memory-store.ts'
import { Journal } from './journal.ts'
import { Pump } from './pump.ts'

it('takes one share between commits, however often it is asked, and the rest afterwards', async () => {
  const journal = new Journal(new MemoryStore(), 0, () => {})
  let steps = 0
  const pump = new Pump(journal, () => ++steps < 2000)
  pump.run()
  const share = steps
  pump.run()
  expect([steps, share < 2000]).toEqual([share, true])
  await journal.settled()
  expect(steps).toBe(2000)
})
