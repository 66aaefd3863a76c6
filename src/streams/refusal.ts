import type { Problem } from '../model/problem.ts'
import { shorten } from '../model/shorten.ts'
import type { Group } from '../runtime/groups.ts'

/** Why one record cannot go into its stream: the cause and the fix. */
export class Refusal extends Error {
  readonly group: Group

  constructor(group: Group, reason: string) {
    super(reason)
    this.group = group
  }
}

/** The stream has no `key`, so no record that relies on it can go in. */
export class KeyNotDeclared extends Refusal {
  readonly problem: Problem

  constructor(stream: string) {
    const cause = `stream "${stream}" has no key, and only {"key","payload"} messages bring their own.`
    const fix = `In millrace.yaml, set streams.${stream}.key to the field that identifies a record, or set streams.${stream}.keyless to true.`
    super('Schema', `${cause} ${fix}`)
    this.problem = { code: 'no-key', cause, fix }
  }
}

const SHOWN_LENGTH = 60

/** The beginning of a value's JSON, to show in a reason. */
export function shown(text: string): string {
  return shorten(text, SHOWN_LENGTH)
}
