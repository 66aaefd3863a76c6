import { describeFilter } from '../../filter/describe.ts'
import { withInstants } from '../../filter/instants.ts'
import type { Filter } from '../../filter/syntax.ts'
import { parseWhere } from '../../filter/where.ts'
import { type Report, reportUnder } from '../../model/problem.ts'
import { isTimestamp, type StreamDefinition } from '../../model/stream.ts'
import { checkFields } from './checks.ts'
import type { PlannedSteps, Steps } from './contract.ts'
import { outputOf } from './output.ts'
import { PassedKeys } from './passed-keys.ts'
import { Pipeline } from './pipeline.ts'
import { type HidingStep, Rules } from './rules.ts'
import { planSchema } from './schema/plan.ts'
import { type StepSettings, stepFields } from './settings.ts'
import { Sieve } from './sieve.ts'

const NO_STEPS: Steps = { apply: async (messages) => messages.map((result) => ({ result })) }

/** Reports with paths that begin at the processor. It reads no file. */
export function planSteps(
  settings: StepSettings,
  input: StreamDefinition,
  folder: string,
  report: Report,
): PlannedSteps {
  const rules = new Rules(settings, input)
  const where = whereOf(settings, input, reportUnder(report, 'where'))
  const schema =
    settings.validate === undefined
      ? undefined
      : planSchema(settings.validate, folder, reportUnder(report, 'validate'))
  checkSettings(settings, input, report)
  checkFields(rules, where, input, report)
  const sieve = where && new Sieve(where, input)
  return {
    output: outputOf(input, rules),
    sentences: sentencesOf(settings, where, rules),
    get files() {
      return schema?.files() ?? []
    },
    removes: (message) => sieve?.removes(message) ?? false,
    inspect: async () => schema?.inspect(),
    async open(surroundings) {
      const passed = where && !input.keyless ? await PassedKeys.open(input, surroundings) : undefined
      if (!passed) await PassedKeys.forget(surroundings)
      if (!where && !schema && !rules.reshapes) return NO_STEPS
      const validate = await schema?.open(rules)
      return new Pipeline({ input, sieve, passed, validate, rules, hashKey: settings.hashKey })
    },
  }
}

function whereOf({ where }: StepSettings, input: StreamDefinition, report: Report): Filter | undefined {
  if (where === undefined) return undefined
  return withInstants(parseWhere(where, 'local', report), (_, path) => isTimestamp(input, path), report)
}

function checkSettings(settings: StepSettings, input: StreamDefinition, report: Report): void {
  const first = (Object.keys(stepFields) as (keyof StepSettings)[]).find(
    (step) => settings[step] !== undefined,
  )
  if (first !== undefined && input.derivation?.keyOnly) {
    report({
      path: [first],
      code: 'no-records',
      cause: `"${input.name}" is the stream of a key-only view, so it has no records for "${first}".`,
      fix: 'Give the view another "mode", or look its documents up in a script.',
    })
  }
  if (settings.hashKey !== undefined && !settings.hash) {
    const fix = 'List the fields under "hash", or remove "hashKey".'
    report({ path: ['hashKey'], code: 'no-effect', cause: '"hashKey" is set, but no field is hashed.', fix })
  }
}

function sentencesOf(
  { validate, pick, hashKey }: StepSettings,
  where: Filter | undefined,
  rules: Rules,
): string[] {
  const hiddenBy = (step: HidingStep): string =>
    rules.hidden.flatMap((hidden) => (hidden.step === step ? hidden.field : [])).join(', ')
  const parts = {
    'keeps records where': where && describeFilter(where, { local: '', foreign: '' }),
    'validates against': typeof validate === 'object' ? 'its schema' : validate,
    picks: pick && [...new Set(rules.picked)].join(', '),
    drops: hiddenBy('drop'),
    masks: hiddenBy('mask'),
    hashes: hiddenBy('hash') && `${hiddenBy('hash')} with ${hashKey === undefined ? '' : 'HMAC-'}SHA-256`,
    renames: [...rules.renames].map(([from, to]) => `${from} to ${to}`).join(', '),
  }
  return Object.entries(parts).flatMap(([verb, object]) => (object ? `${verb} ${object}` : []))
}
