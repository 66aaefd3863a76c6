import { httpDateMs } from '../../connections/http/retry-after.ts'
import type { Clock } from '../../model/clock.ts'
import { breathe } from '../../runtime/breathe.ts'
import { readBody, textAt } from './body.ts'
import { digest } from './digest.ts'
import { nextPlace, type Place, urlOf } from './paging.ts'
import type { Entry, Records } from './records.ts'
import { request } from './request.ts'
import type { HttpSourceSettings } from './settings.ts'

const RECORDS_PER_BREATH = 1024

/** One answer, found whole and sound. */
export interface Page {
  /** One for each key: the last. */
  readonly entries: readonly Entry[]
  /** Different records had one key. */
  readonly hasClash: boolean
  readonly next: Place | undefined
  /** It lacks the field that leads to the next page, which a misspelt setting would explain. */
  readonly lacksField: boolean
  /** The same for pages with the same keys. An empty page is known by where it leads. */
  readonly signature: string
  readonly isOpenEnded: boolean
  /** By the server's clock. */
  readonly timeMs: number | undefined
}

export interface PageOrder {
  readonly place: Place
  readonly since: string | undefined
  readonly signal?: AbortSignal
}

export async function fetchPage(
  settings: HttpSourceSettings,
  records: Records,
  clock: Clock,
  { place, since, signal }: PageOrder,
): Promise<Page> {
  const { paging } = settings
  const answer = await request(urlOf(settings, place, since), settings, clock, signal)
  const body = readBody(answer, settings, records.stream.key)
  const next = nextPlace(paging, place, answer, body)
  const entries = new Map<string, Entry>()
  let hasClash = false
  for (const [index, record] of body.records.entries()) {
    if (index % RECORDS_PER_BREATH === RECORDS_PER_BREATH - 1) await breathe()
    const entry = records.admit(record, clock.nowMs())
    const id = 'rejection' in entry ? entry.rejection.subject : entry.code
    const twin = entries.get(id)
    if (twin && 'record' in twin && 'record' in entry)
      hasClash ||= !records.areSame(twin.record, entry.record)
    entries.set(id, entry)
  }
  return {
    entries: [...entries.values()],
    hasClash,
    next,
    lacksField: !next && !!paging && 'field' in paging && textAt(body.envelope, paging.field) === undefined,
    signature: digest(entries.size > 0 ? [...entries.keys()].sort().join() : `to ${next}`),
    isOpenEnded: body.isOpenEnded,
    timeMs: httpDateMs(answer.headers.get('date')),
  }
}
