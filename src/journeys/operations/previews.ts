import { parseJson, stringifyJson } from '../../model/json.ts'
import type { Page } from '../../runtime/operation.ts'
import { badInput } from '../../runtime/operation-parts.ts'
import type { Row } from '../../storage/store.ts'
import { addressKey } from '../content/address.ts'
import type { Journeys } from '../journeys.ts'
import { PREVIEWS, previewsFrom } from '../lifecycle/inserts.ts'
import { Notes } from '../notes.ts'
import { instantIn } from '../time/time.ts'
import { MEDIA, SERVICES } from '../topics.ts'
import { requireKnown } from './directory.ts'
import { siftPage } from './sifting.ts'

interface Sieve {
  readonly name: string
  readonly to?: string | undefined
  readonly since?: string | undefined
  readonly newest?: boolean | undefined
  readonly cursor?: string | undefined
}

export async function previewPage(
  journeys: Journeys,
  { name, to, since, newest, cursor }: Sieve,
  limit: number,
): Promise<Page> {
  await requireKnown(journeys, name)
  // The engine's latest previews are on their way through the control stage.
  if (cursor === undefined) await journeys.settle([SERVICES.control])
  const item = ({ value }: Row): string | undefined => {
    // Other programs may insert previews, with fields of any type.
    const fields = Object.entries(parseJson(value) as object).filter(([, field]) => field !== null)
    const preview: Record<string, string> = Object.fromEntries(
      fields.map(([field, text]) => [field, typeof text === 'string' ? text : stringifyJson(text)]),
    )
    const medium = MEDIA.find((each) => each === preview.kind) ?? 'email'
    const isWanted = to === undefined || addressKey(medium, to) === addressKey(medium, preview.to ?? '')
    return isWanted ? JSON.stringify(preview) : undefined
  }
  const { table } = await Notes.open(journeys.runtime.storage.store)
  const start = since === undefined ? undefined : previewsFrom(name, timeMsOf(since))
  const prefix = `${PREVIEWS}${name}/`
  return siftPage({ table, prefix, start, isReversed: newest, cursor, title: 'the previews', item }, limit)
}

function timeMsOf(since: string): number {
  const timeMs = instantIn(since, 'UTC')
  if (timeMs !== undefined) return Math.max(0, timeMs)
  const fix = 'Write an ISO 8601 date or time, such as 2027-03-04T18:00Z.'
  throw badInput('"since" is not a time.', fix)
}
