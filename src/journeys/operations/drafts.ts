// Definitions that are being worked on. They need not be valid, and nothing runs them.

import { isObject, type JsonObject, parseJson, stringifyJson } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import { NAME_PATTERN, NAME_RULE } from '../../model/stream.ts'
import type { Call } from '../../runtime/operation.ts'
import { badInput } from '../../runtime/operation-parts.ts'
import type { Table } from '../../storage/store.ts'
import { digestOf } from '../digest.ts'
import type { Journeys } from '../journeys.ts'
import { timestampOf } from '../topics.ts'
import { type Offered, submissionOf } from './submission.ts'

const DRAFTS_MAX = 500
const NO_DRAFT = 'none'

interface DraftHead {
  readonly name: string
  readonly base: number
  readonly revision: string
  readonly saved: string
}

interface Expected {
  readonly name: string
  readonly revision?: string | undefined
}

export async function listDrafts(journeys: Journeys): Promise<DraftHead[]> {
  const table = await openDrafts(journeys)
  const heads = await table.getMeta(await table.keys({ rowsMax: DRAFTS_MAX }))
  return heads.flatMap((head) => (head ? JSON.parse(head) : []))
}

export async function readDraft(
  journeys: Journeys,
  name: string,
): Promise<DraftHead & { definition: JsonObject }> {
  const [row] = await (await openDrafts(journeys)).get([keyOf(name)])
  if (row) return { ...JSON.parse(row.meta), definition: parseJson(row.value) }
  const fix = 'See which there are with `millrace journey drafts`.'
  throw new MillraceError('not-found', { code: 'no-draft', cause: `there is no draft of "${name}".`, fix })
}

export async function saveDraft(
  journeys: Journeys,
  offered: Offered & Expected & { readonly base?: number | undefined },
  call: Call,
): Promise<DraftHead> {
  const { name } = offered
  const table = await openDrafts(journeys)
  const definition = (await submissionOf(offered, call))?.value ?? null
  if (!isObject(definition)) {
    const fix = "Give what stands under a journey's name in millrace.yaml."
    throw badInput('the draft is not a mapping.', fix)
  }
  const value = stringifyJson(definition)
  // With a digest, and not a count, the loser of two saves at one instant is refused at their next.
  const revision = digestOf(value)
  const old = await headIfExpected(table, offered, revision)
  if (!old && (await table.keys({ rowsMax: DRAFTS_MAX })).length === DRAFTS_MAX) {
    const cause = `there are ${DRAFTS_MAX} drafts already.`
    throw new MillraceError('conflict', { code: 'too-many-drafts', cause, fix: 'Discard some.' })
  }
  const base = offered.base ?? old?.base ?? (await journeys.roster()).get(name)?.standing.version ?? 0
  const head = { name, base, revision, saved: timestampOf(journeys.runtime.clock.nowMs()) }
  const { storage } = journeys.runtime
  await storage.commit({ writes: [{ table, key: name, value, meta: JSON.stringify(head) }], messages: [] })
  await storage.flush()
  return head
}

export async function discardDraft(journeys: Journeys, expected: Expected): Promise<boolean> {
  const table = await openDrafts(journeys)
  if (!(await headIfExpected(table, expected))) return false
  const { storage } = journeys.runtime
  await storage.commit({ writes: [{ table, key: expected.name, value: null }], messages: [] })
  await storage.flush()
  return true
}

/** A save whose answer was lost finds its own revision when it is repeated. */
async function headIfExpected(
  table: Table,
  { name, revision }: Expected,
  own?: string,
): Promise<DraftHead | undefined> {
  const [meta] = await table.getMeta([keyOf(name)])
  const head: DraftHead | undefined = meta ? JSON.parse(meta) : undefined
  if (revision === undefined || [revision, own].includes(head?.revision ?? NO_DRAFT)) return head
  throw new MillraceError('conflict', {
    code: 'other-draft',
    cause: `somebody else has ${head ? 'saved a' : 'published or discarded the'} draft of "${name}".`,
    fix: 'Look at it, or leave out the revision to go on regardless.',
  })
}

async function openDrafts(journeys: Journeys): Promise<Table> {
  journeys.requireEnabled()
  return journeys.runtime.storage.store.table({ name: 'journeys/drafts' })
}

function keyOf(name: string): string {
  if (NAME_PATTERN.test(name)) return name
  const cause = `${JSON.stringify(name)} cannot name a journey.`
  throw new MillraceError('usage', { code: 'bad-name', cause, fix: NAME_RULE })
}
