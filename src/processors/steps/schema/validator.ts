import type { ErrorObject, ValidateFunction } from 'ajv'
import { isObject, type Json, type JsonObject, valueAt } from '../../../model/json.ts'
import { StepFailure } from '../failure.ts'
import type { Rules } from '../rules.ts'
import { withStandIns } from './stand-ins.ts'

export interface Schema {
  /** Stops at the first fault. */
  readonly test: ValidateFunction
  /** Finds all faults. Its time can be quadratic in their number, and exponential in a record's depth. */
  readonly testAll: ValidateFunction
  /** The fields that it names. */
  readonly names: ReadonlySet<string>
}

/** Throws a `StepFailure`. */
export type Validate = (record: JsonObject) => void

const FAILURES_SHOWN_MAX = 20
/** The records that `testAll` is given. */
const SMALL = { valuesMax: 2000, levelsMax: 6 }
const NAME_LENGTH_MAX = 100

const FIX = 'Correct the record, or change the schema and replay it.'

/** These fail on an object, for the sake of one of its fields. */
const ABOUT_FIELD = new Map([
  ['required', ['missingProperty', 'is missing']],
  ['additionalProperties', ['additionalProperty', 'is not allowed']],
  ['unevaluatedProperties', ['unevaluatedProperty', 'is not allowed']],
  ['propertyNames', ['propertyName', 'has a name that is not allowed']],
])

export function validatorOf({ test, testAll, names }: Schema, rules: Rules): Validate {
  /** Inside a hidden field, names that the schema does not know may be data. */
  function fieldAt(record: JsonObject, steps: readonly string[]): string {
    let value: Json | undefined = record
    let [shown, field] = ['', '']
    for (const step of steps) {
      const isItem: boolean = Array.isArray(value)
      const isData =
        field !== '' && !names.has(step) && (rules.isHidden(field) || rules.isHidden(`${field}.${step}`))
      if (isItem) shown += `[${step}]`
      else {
        shown += `${shown && '.'}${isData ? '*' : step.slice(0, NAME_LENGTH_MAX)}`
        field += `${field && '.'}${step}`
      }
      value = valueAt(value, [isObject(value) ? step : Number(step)])
    }
    return steps.length > 0 ? JSON.stringify(shown) : 'the record'
  }

  function describe(record: JsonObject, { instancePath, keyword, params, message }: ErrorObject): string {
    const [param, said = message] = ABOUT_FIELD.get(keyword) ?? []
    const steps = [...stepsOf(instancePath), ...(param === undefined ? [] : [params[param]])]
    return `${fieldAt(record, steps)} ${keyword === 'false schema' ? 'is not allowed' : said} (${keyword})`
  }

  return (record) => {
    const value = withStandIns(record)
    if (test(value)) return
    const failed = isSmall(record) && !testAll(value) ? testAll : test
    const errors = (failed.errors ?? []).filter(
      ({ keyword, propertyName }) => keyword !== 'if' && propertyName === undefined,
    )
    const told = new Set(errors.slice(0, FAILURES_SHOWN_MAX).map((error) => describe(record, error)))
    if (errors.length > FAILURES_SHOWN_MAX) told.add(`and ${errors.length - FAILURES_SHOWN_MAX} more`)
    throw new StepFailure(`The record does not fit the schema: ${[...told].join('; ')}. ${FIX}`)
  }
}

function isSmall(record: JsonObject): boolean {
  let level: Json[] = [record]
  for (let depth = 0, values = 0; level.length > 0; depth++) {
    values += level.length
    if (depth > SMALL.levelsMax || values > SMALL.valuesMax) return false
    level = level.flatMap((value) => (isObject(value) || Array.isArray(value) ? Object.values(value) : []))
  }
  return true
}

/** Of a JSON Pointer. */
export function stepsOf(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
}
