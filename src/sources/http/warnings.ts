import type { Problem } from '../../model/problem.ts'
import type { HttpSourceSettings } from './settings.ts'

export function throttled({ url }: HttpSourceSettings, untilMs: number): Problem {
  return {
    code: 'throttled',
    cause: `${new URL(url).origin} has asked for no requests until ${new Date(untilMs).toISOString()}.`,
    fix: 'The read goes on then. If this happens often, raise "every", or ask for larger pages.',
  }
}

export function suddenlyEmpty({ onEmpty }: HttpSourceSettings): Problem {
  const later = onEmpty === 'delete' ? 'They are deleted if the next poll agrees. ' : ''
  return {
    code: 'empty-list',
    cause: 'the list is suddenly empty, and its records have been kept.',
    fix: `${later}To delete them now, run \`millrace snapshot\` on this source.`,
  }
}

export const NAMELESS: Problem = {
  code: 'deletes-held',
  cause: 'some records seem to be gone, but are kept, as a record without a usable key could be any of them.',
  fix: 'Find that record with `millrace errors`, and mend it or leave it out of the list.',
}

export function clashingKeys(stream: string): Problem {
  return {
    code: 'repeated-key',
    cause: 'different records of one page have the same key, and only the last of them counts.',
    fix: `Set streams.${stream}.key to the fields that identify a record.`,
  }
}

export function noCursor(stream: string, field: string): Problem {
  return {
    code: 'no-cursor',
    cause: `no record has a number or an ISO time in "${field}", so the cursor does not move.`,
    fix: `Correct incremental.field, or declare it as a timestamp in streams.${stream}.fields.`,
  }
}
