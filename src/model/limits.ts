import { z } from 'zod'
import { byteSize } from './units.ts'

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
  })
  .prefault({})

/** Sizes are in bytes. */
export type Limits = z.output<typeof limitsSettings>
