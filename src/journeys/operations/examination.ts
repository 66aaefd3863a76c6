// For a journey that comes through the API, all the checks that the project file's have had.

import { isObject, type Json, parseJson, stringifyJson, valueAt } from '../../model/json.ts'
import { type Finding, type Report, reportUnder } from '../../model/problem.ts'
import { findingsOf } from '../../model/validate.ts'
import type { Journey } from '../definition/journey.ts'
import { parseJourney } from '../definition/parse.ts'
import { checkApiFolder } from '../imports/folders.ts'
import type { Journeys } from '../journeys.ts'
import { type JourneySettings, journeySettings } from '../settings.ts'
import { emittedBy, wiringOf } from '../wiring.ts'

export const NAME_CONFLICTS = ['declared-journey', 'duplicate-name']

/** Paths begin at the definition. After an error, the result must not be published. */
export async function examine(
  journeys: Journeys,
  name: string,
  written: Json,
  report: Report,
): Promise<Journey | undefined> {
  await checkNameIsFree(journeys, name, report)
  const settings = settingsIn(written, report)
  if (!settings) return undefined
  let hasCycle = false
  const journey = parseJourney(name, { settings }, journeys.setup, (finding) => {
    hasCycle ||= finding.code === 'cycle'
    report(finding)
  })
  for (const [index, { folder }] of (settings.entry ?? []).entries())
    if (folder !== undefined) checkApiFolder(folder, reportUnder(report, 'entry', index, 'folder'))
  await checkWiring(journeys, journey, (finding) => (hasCycle && finding.code === 'cycle') || report(finding))
  return journey
}

async function checkNameIsFree({ setup, runtime }: Journeys, name: string, report: Report): Promise<void> {
  if (setup.declared.has(name)) {
    const cause = `the journey "${name}" is declared in the project file.`
    const fix = 'Edit it there, or publish this definition under another name.'
    return report({ path: [], code: 'declared-journey', cause, fix })
  }
  const other = (await runtime.status()).stages.find(
    (stage) => stage.name === name && stage.kind !== 'journey',
  )
  if (!other) return
  const cause = `journey "${name}" has the name of a ${other.kind}.`
  report({ path: [], code: 'duplicate-name', cause, fix: 'Give each stage its own name.' })
}

/** As in the project file, an unknown key does not keep the rest from being checked. */
function settingsIn(written: Json, report: Report): JourneySettings | undefined {
  if (!isObject(written)) {
    const cause = `the definition is ${written === null ? 'empty' : 'not a mapping'}.`
    report({
      path: [],
      code: 'bad-value',
      cause,
      fix: 'Write "steps:", and what else a journey has in millrace.yaml.',
    })
    return undefined
  }
  const wrapper = Object.keys(written).find((key) => key === 'journeys' || valueAt(written, [key, 'steps']))
  if (wrapper !== undefined && written.steps === undefined) {
    const cause = `the definition stands under ${JSON.stringify(wrapper)}.`
    const fix = `Give only what stands under the journey's name, so that "steps:" is at the top level.`
    report({ path: [wrapper], code: 'unknown-key', cause, fix })
    return undefined
  }
  const rest = parseJson(stringifyJson(written))
  for (const finding of findingsOf(journeySettings, rest)) {
    report(finding)
    const parent = valueAt(rest, finding.path.slice(0, -1))
    if (finding.code === 'unknown-key' && isObject(parent)) delete parent[String(finding.path.at(-1))]
  }
  return journeySettings.safeParse(rest).data
}

/** Among the project's stages, and the other journeys that only the store knows. */
async function checkWiring(
  journeys: Journeys,
  { name, settings, steps }: Journey,
  report: Report,
): Promise<void> {
  const { setup } = journeys
  const others = (await journeys.roster()).open
    .map(({ journey }) => journey)
    .filter((other) => other.name !== name && !setup.declared.has(other.name))
  const all = [...others, { name, settings }]
  const wirings = all.map((each) => wiringOf(each.name, each.settings))
  const own = wirings.at(-1)
  const findings: Finding[] = []
  setup.checkWith(
    wirings,
    all.flatMap((each) => emittedBy(each.settings)),
    (finding) => findings.push(finding),
  )
  for (const finding of findings) {
    if (own?.reads.some(({ path }) => path === finding.path))
      report({ ...finding, path: finding.path.slice(1) })
    else if (finding.code === 'cycle') {
      // The search has met it at another stage, and it is this journey's if one of its steps feeds it.
      const streams = finding.cause.replace(/^.*: |\.$/g, '').split(' → ')
      const step = [...steps.values()].find((each) => each.kind === 'emit' && streams.includes(each.stream))
      if (step)
        report({ ...finding, path: ['steps', step.name, 'emit', 'stream'], fix: 'Emit to another stream.' })
    }
  }
}
