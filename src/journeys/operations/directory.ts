// All journeys that have a name: the published, those that wait to be parsed, and the project file's drafts.

import { parseJson } from '../../model/json.ts'
import { withNames } from '../definition/variables.ts'
import type { Journeys } from '../journeys.ts'
import type { Publication } from '../lifecycle/orders.ts'
import type { Listed } from '../lifecycle/roster.ts'
import type { JourneySettings } from '../settings.ts'
import { SERVICES } from '../topics.ts'
import type { ShownState } from './declaring.ts'

const AWAITED_LIMITS = { messagesMax: 256, bytesMax: 4 * 2 ** 20 }

export interface Known {
  readonly name: string
  readonly state: ShownState
  readonly origin: Publication['origin']
  /** 0 without `listed`. */
  readonly version: number
  /** Of `version`, or else of what is to be the first. */
  readonly definition: JourneySettings
  readonly listed?: Listed | undefined
}

/** In order of name. */
export async function knownJourneys(journeys: Journeys): Promise<Known[]> {
  // Before the roster, so that one which is parsed in between is not missed.
  const awaited = journeys.isEnabled ? await awaitedPublications(journeys) : []
  const roster = await journeys.roster()
  const known = new Map<string, Known>()
  for (const [name, definition] of journeys.setup.declared)
    known.set(name, { name, state: 'DRAFT', origin: 'file', version: 0, definition })
  for (const { id: name, origin, data: settings, unexpanded } of awaited) {
    const definition = withNames({ settings, unexpanded })
    known.set(name, { name, state: 'PUBLISHED', origin, version: 0, definition })
  }
  for (const listed of roster.all) {
    const { name, origin, version } = listed.standing
    const state = known.get(name)?.state === 'PUBLISHED' ? 'PUBLISHED' : listed.standing.state
    known.set(name, { name, state, origin, version, definition: withNames(listed.journey), listed })
  }
  return [...known.values()].sort((a, b) => (a.name < b.name ? -1 : 1))
}

export async function requireKnown(journeys: Journeys, name: string): Promise<Known> {
  const known = (await knownJourneys(journeys)).find((each) => each.name === name)
  if (known) return known
  // This throws, unless it has been published just now.
  const listed = (await journeys.roster()).require(name)
  return { ...listed.standing, definition: withNames(listed.journey), listed }
}

/** The text with `${NAME}` for the values of the variables that the project file's journeys use. */
export function concealed({ setup }: Journeys, text: string): string {
  return setup.conceal('journeys', text)
}

async function awaitedPublications({ runtime: { ledger, storage } }: Journeys): Promise<Publication[]> {
  const { log } = storage
  const { position } = await ledger.progress(SERVICES.control)
  if (log.distance('JOURNEY_PARSE', position, await log.end(['JOURNEY_PARSE'])) === 0) return []
  const batch = await log.read(['JOURNEY_PARSE'], position, AWAITED_LIMITS)
  return (batch?.messages ?? []).flatMap(({ payload }) => publicationIn(payload) ?? [])
}

/** On Kafka the topic may hold anything, which the control stage will refuse. */
function publicationIn(payload: string | null): Publication | undefined {
  try {
    const publication = parseJson(payload ?? 'null') as unknown as Publication
    const { id, data, unexpanded = [] } = publication
    return typeof id === 'string' && data.steps && Array.isArray(unexpanded) ? publication : undefined
  } catch {
    return undefined
  }
}
