import { z } from 'zod'
import { byteSize, duration } from './units.ts'

/** Keeps every message well below the longest string that JavaScript can hold. */
const textSize = byteSize.refine((bytes) => bytes > 0 && bytes <= 128 * 2 ** 20, {
  error: 'expected a size above 0 and up to 128MiB',
})

export const limitsSettings = z
  .strictObject({
    messageSize: textSize.prefault('4.5MiB').describe('The largest message that a stream takes in.'),
    documentSize: textSize.prefault('16MiB').describe('The largest document that a view emits.'),
    nesting: z.int().min(1).max(1000).default(100).describe('The most levels of nesting in a record.'),
    requestSize: byteSize.prefault('64MiB').describe('The largest body of an HTTP request.'),
    loads: z.int().min(1).default(2).describe('How many initial loads run at once. The others wait.'),
    sqlTime: duration
      .refine((ms) => ms > 0, { error: 'expected a duration above 0' })
      .prefault('10s')
      .describe('How long a SQL query may run.'),
    sqlRows: z.int().min(1).default(10_000).describe('The most rows in the result of a SQL query.'),
    sqlResultSize: textSize.prefault('16MiB').describe('The most bytes in the result of a SQL query.'),
    sqlMemory: byteSize
      .refine((bytes) => bytes >= 64 * 2 ** 20, { error: 'expected at least 64MiB' })
      .prefault('256MiB')
      .describe('How much memory a SQL query may take.'),
  })
  .prefault({})

/** Sizes are in bytes. */
export type Limits = z.output<typeof limitsSettings>
