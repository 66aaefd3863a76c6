import type { Json } from '../../model/json.ts'
import { type Finding, MillraceError, type Problem } from '../../model/problem.ts'
import type { Call } from '../../runtime/operation.ts'
import { describeJourney } from '../definition/describe.ts'
import type { Journey } from '../definition/journey.ts'
import { parseDeclared } from '../definition/parse.ts'
import { isSameDefinition } from '../definition/variables.ts'
import type { Journeys } from '../journeys.ts'
import { publishJourney } from '../lifecycle/publish.ts'
import type { Listed } from '../lifecycle/roster.ts'
import { eraOf, isOver, type Standing } from '../lifecycle/standing.ts'
import { SERVICES } from '../topics.ts'
import { concealed } from './directory.ts'
import { examine, NAME_CONFLICTS } from './examination.ts'
import { confirm } from './steering.ts'
import { type Offered, submissionFrom, submissionOf } from './submission.ts'

interface Placed extends Problem, Pick<Finding, 'path'> {
  readonly warning: boolean
}

interface Verdict {
  /** Only if it may be published. */
  readonly journey?: Journey | undefined
  readonly origin: Standing['origin']
  readonly problems: Placed[]
}

interface Parsed {
  readonly name: string
  readonly valid: boolean
  readonly problems: Placed[]
  readonly sentences: string[]
}

interface Published extends Pick<Standing, 'name' | 'state' | 'version'> {
  readonly changed: boolean
  readonly restarted: boolean
  readonly warnings: Problem[]
}

export async function parse(journeys: Journeys, offered: Offered, call: Call): Promise<Parsed> {
  const { journey, origin, problems } = await judge(journeys, offered, call)
  const sentences = (journey ? describeJourney(journey).filter(Boolean) : []).map((text) =>
    origin === 'file' ? concealed(journeys, text) : text,
  )
  return { name: offered.name, valid: journey !== undefined, problems, sentences }
}

export async function publish(
  journeys: Journeys,
  offered: Offered & { readonly base?: number | undefined },
  call: Call,
): Promise<Published> {
  const { name, base } = offered
  const { journey, origin, problems } = await judge(journeys, offered, call)
  if (!journey) throw refusalOf(problems)
  if (base !== undefined) await requireLatest(journeys, name, base, call)
  const before = (await journeys.roster()).get(name)?.standing
  const startMs = journeys.runtime.clock.nowMs()
  await publishJourney(journeys, journey, { origin, restarts: true }, call.signal)
  await confirm(journeys, [SERVICES.control], `the publication of "${name}"`, call.signal)
  const listed = (await journeys.roster()).get(name)
  const version = listed && versionOf(journey, listed, before)
  if (!listed || version === undefined) throw await failureOf(journeys, name, startMs)
  return {
    name,
    state: listed.standing.state,
    version,
    changed: version !== before?.version,
    restarted: before !== undefined && isOver(before),
    warnings: problems.map(({ code, place, cause, fix }) => ({ code, place, cause, fix })),
  }
}

async function requireLatest(journeys: Journeys, name: string, base: number, call: Call): Promise<void> {
  // Somebody else's publication may still wait to be parsed.
  await journeys.settle([SERVICES.control], call.signal)
  const latest = (await journeys.roster()).get(name)?.standing.version ?? 0
  if (latest === base) return
  throw new MillraceError('conflict', {
    code: 'other-version',
    cause: `the latest version of "${name}" is ${latest}, and not ${base}.`,
    fix: `Look at it. To publish over it, give ${latest} as the base.`,
  })
}

/** Without a definition it takes the project file's, or else the stored one. */
async function judge(journeys: Journeys, offered: Offered, call: Call): Promise<Verdict> {
  const { name } = offered
  const roster = await journeys.roster()
  const given = await submissionOf(offered, call).catch((error) => {
    if (error instanceof MillraceError && error.kind === 'project') return error
    throw error
  })
  if (given instanceof MillraceError)
    return { origin: 'api', problems: given.problems.map((each) => ({ ...each, path: [], warning: false })) }
  const declared = given ? undefined : journeys.setup.declared.get(name)
  const submission = given ?? submissionFrom((declared ?? adopted(roster.require(name).journey)) as Json)
  const problems: Placed[] = submission.warnings.map((each) => ({ ...each, path: [], warning: true }))
  const report = (finding: Finding): void => {
    const { code, path, warning = false } = finding
    const [cause, fix] = [finding.cause, finding.fix].map((text) =>
      text && declared ? concealed(journeys, text) : text,
    )
    problems.push({ code, path, place: submission.placeOf(finding), cause: cause as string, fix, warning })
  }
  const journey = declared
    ? parseDeclared(name, journeys.setup, report)
    : await examine(journeys, name, submission.value, report)
  problems.sort((a, b) => String(a.place).localeCompare(String(b.place), 'en', { numeric: true }))
  const isSound = problems.every(({ warning }) => warning)
  return { journey: isSound ? journey : undefined, origin: declared ? 'file' : 'api', problems }
}

/** What comes through the API has no variables, so their names would be sent as text. */
function adopted({ name, settings, unexpanded }: Journey): Journey['settings'] {
  if (!unexpanded) return settings
  throw new MillraceError('conflict', {
    code: 'unset-variable',
    cause: `the messages of "${name}" have variables, and the journey is no longer in the project file.`,
    fix: `Put it back. Or fill them in what \`millrace journey show ${name} --yaml\` prints, and publish that.`,
  })
}

function refusalOf(problems: readonly Placed[]): MillraceError {
  const conflict = problems.find(({ code }) => NAME_CONFLICTS.includes(code))
  if (conflict) return new MillraceError('conflict', { ...conflict, place: undefined })
  return new MillraceError('project', ...problems.filter(({ warning }) => !warning))
}

/** The version that it has become. Somebody else may have published a later one meanwhile. */
function versionOf(
  journey: Journey,
  { standing, versions }: Listed,
  before: Standing | undefined,
): number | undefined {
  if (before && isOver(before) && isOver(standing) && eraOf(standing) === eraOf(before)) return undefined
  return [...versions].findLast(
    ([number, each]) => number >= (before?.version ?? 0) && isSameDefinition(each, journey),
  )?.[0]
}

/** The control stage checks by the project file of its own process, which may be another. */
async function failureOf({ runtime }: Journeys, name: string, startMs: number): Promise<MillraceError> {
  let reason = ''
  for await (const entries of runtime.queue.pages({ stage: SERVICES.control }))
    reason =
      entries.findLast((entry) => entry.timeMs >= startMs && entry.reason.includes(`"${name}"`))?.reason ??
      reason
  return new MillraceError('conflict', {
    code: 'not-parsed',
    cause: `"${SERVICES.control}" has refused the publication${reason ? `: ${reason}` : '.'}`,
    fix: `If \`run\` has an older project file, restart it. See \`millrace errors --stage ${SERVICES.control}\`.`,
  })
}
