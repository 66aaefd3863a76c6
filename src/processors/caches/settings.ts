import { z } from 'zod'

const durable = z
  .strictObject({ type: z.literal('durable') })
  .describe("The processor's own state, which is committed with its messages.")

const cache = z.discriminatedUnion('type', [durable])

export const cachesSettings = z
  .record(z.string(), cache)
  .prefault({})
  .describe('What the script reaches as caches(name).')

export type CacheSettings = z.output<typeof cache>
