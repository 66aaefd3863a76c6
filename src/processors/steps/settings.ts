import { z } from 'zod'
import type { Json } from '../../model/json.ts'

export const stepFields = {
  where: (z.unknown() as z.ZodType<Json>).optional().meta({
    type: 'object',
    description: 'Keeps only the records that pass this MongoDB-style test.',
  }),
}

export type StepSettings = z.output<z.ZodObject<typeof stepFields>>
