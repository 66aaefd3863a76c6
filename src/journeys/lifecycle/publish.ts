import { MillraceError, type Problem } from '../../model/problem.ts'
import type { Journey } from '../definition/journey.ts'
import { streamsReadBy } from '../definition/reads.ts'
import { isSameDefinition } from '../definition/variables.ts'
import type { Journeys } from '../journeys.ts'
import { SERVICES } from '../topics.ts'
import { backlogOf } from './backlog.ts'
import { type Publication, publicationOf, queryMessage } from './orders.ts'

type How = Pick<Publication, 'origin' | 'restarts'>

export const FROM_FILE: How = { origin: 'file', restarts: false }

/** Waits first for the stages that write its entries' history. Throws if they cannot be waited for. */
export async function publishJourney(
  journeys: Journeys,
  journey: Journey,
  how: How,
  signal?: AbortSignal,
): Promise<void> {
  const backlog = await backlogOf(journeys, journey)
  const [behind] = backlog.length > 0 ? await journeys.settle(backlog, signal) : []
  if (!behind) return publishNow(journeys, journey, how)
  throw new MillraceError('conflict', {
    code: 'history-behind',
    cause: `"${journey.name}" is not published, as old records would enter it: ${behind.cause}`,
    fix: `Once "${behind.stage}" works, run \`millrace journey publish ${journey.name}\`.`,
  })
}

/**
 * Publishes what is new in the project file, and withdraws what it has lost.
 * Gives the journeys that cannot be published until the stages work.
 */
export async function publishDeclared(journeys: Journeys): Promise<Journey[]> {
  const { storage, ledger, clock } = journeys.runtime
  const roster = await journeys.roster()
  // An earlier start may have published something else that is yet to be parsed.
  const { position } = await ledger.progress(SERVICES.control)
  const isParsed =
    storage.log.distance('JOURNEY_PARSE', position, await storage.log.end(['JOURNEY_PARSE'])) === 0
  const deferred: Journey[] = []
  for (const journey of journeys.declared) {
    const listed = roster.get(journey.name)
    const isSame = listed?.standing.origin === 'file' && isSameDefinition(listed.journey, journey)
    if (isSame && !listed.standing.isWithdrawn && isParsed) continue
    if ((await backlogOf(journeys, journey)).length > 0) deferred.push(journey)
    else await publishNow(journeys, journey, FROM_FILE)
  }
  for (const { name: id, origin, isWithdrawn } of roster.open.map(({ standing }) => standing)) {
    if (origin !== 'file' || isWithdrawn || journeys.setup.declared.has(id)) continue
    await journeys.write([queryMessage('run', 'withdrawJourney', id, clock.nowMs(), { id })])
  }
  return deferred
}

/** Comes once the stages work. Gives the reasons for those that stay unpublished. */
export async function publishDeferred(
  journeys: Journeys,
  deferred: readonly Journey[],
  signal?: AbortSignal,
): Promise<Problem[]> {
  const problems: Problem[] = []
  for (const journey of deferred) {
    await publishJourney(journeys, journey, FROM_FILE, signal).catch((error) => {
      if (!(error instanceof MillraceError && error.kind === 'conflict')) throw error
      problems.push(...error.problems)
    })
  }
  return signal?.aborted ? [] : problems
}

async function publishNow(journeys: Journeys, journey: Journey, how: How): Promise<void> {
  const { storage, clock } = journeys.runtime
  await storage.prepare?.(streamsReadBy([journey]))
  await journeys.write(await publicationOf(journey, how, storage.log, clock.nowMs()))
}
