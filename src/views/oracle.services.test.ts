import { describe, test } from 'vitest'
import { STORES } from '../storage/testing/server-site.ts'
import { serverTrial } from './testing/server-trial.ts'

// A longer search:  VIEW_TRIALS=200 npx vitest run --project services src/views/oracle.services.test.ts
const FIRST_SEED = Number(process.env.VIEW_SEED ?? 1)
const TRIALS = Number(process.env.VIEW_TRIALS ?? 10)

const seeds = Array.from({ length: TRIALS }, (_, index) => FIRST_SEED + index)

describe.each(STORES)('on Kafka with the %s store', (type) => {
  test.concurrent.for(seeds)(
    'a random view equals the reference join, with seed %i',
    async (seed, { expect }) => {
      await expect(serverTrial(type, seed)).resolves.toBeUndefined()
    },
  )
})
