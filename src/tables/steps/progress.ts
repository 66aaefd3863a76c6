// How operations show a rerun, or a trial on all records.

import type { ZodType } from 'zod'
import type { Zod } from '../../runtime/operation.ts'
import { counted } from '../../runtime/operation-parts.ts'
import type { Progress } from './jobs.ts'

export function progressSchema(z: Zod): ZodType<Progress> {
  return z.object({
    kind: z.enum(['trial', 'rerun']),
    state: z.enum(['running', 'done', 'stopped', 'failed']),
    percent: z.int(),
    records: z.int(),
    recordsTotal: z.int(),
    errors: z.int().describe('How many of the records so far have an error.'),
    copy: z.string().optional().describe('The table that a trial fills.'),
    reason: z.string().optional().describe('Why it failed.'),
  })
}

export function progressLines(table: string, progress: Progress): string[] {
  const { kind, state, percent, records, errors, copy, reason } = progress
  const count = counted(records, 'record')
  if (state === 'running')
    return [`The ${kind} of ${table} is at ${percent}%, and goes on while \`millrace run\` runs.`]
  if (state === 'failed') return [`The ${kind} of ${table} ended after ${count}: ${reason}`]
  if (state !== 'done') return [`Stopped the ${kind} of ${table} after ${count}.`]
  const outcome =
    errors === 0 ? 'None has an error.' : `${counted(errors, 'has', 'have')} an error: see the field "log".`
  return [
    `${kind === 'trial' ? `Tried ${count} of ${table}, into ${copy}` : `Reran ${count} of ${table}`}. ${outcome}`,
  ]
}
