// FairCom's `transformSteps`, to and from ours.

import { z } from 'zod'
import { FIELD_TYPES } from '../../tables/records/fields.ts'
import { MAPPINGS_MAX, STEPS_MAX } from '../../tables/steps/plan.ts'
import type { Step } from '../../tables/steps/step.ts'
import { badParams, choice, databaseName, list, ownerName, placeFields, shape } from './params.ts'

/** The keys that each method needs. It takes none of the others'. */
const NEEDS = {
  javascript: ['codeName'],
  jsonToTableFields: ['mapOfPropertiesToFields'],
  tableFieldsToJson: ['mapOfPropertiesToFields'],
  jsonToDifferentTableFields: ['mapOfPropertiesToFields', 'targetTableName'],
} as const satisfies Record<Step['method'], readonly string[]>

const mapping = shape({
  recordPath: z.string(),
  fieldName: z.string(),
  type: choice(FIELD_TYPES).optional(),
  length: z.int().min(1).optional(),
})

const step = shape({
  ...placeFields,
  transformStepMethod: choice(Object.keys(NEEDS) as Step['method'][]),
  transformStepName: z.string().optional(),
  transformStepService: choice(['v8TransformService', '']).optional(),
  codeName: z.string().optional(),
  mapOfPropertiesToFields: list(mapping, MAPPINGS_MAX).optional(),
  targetTableName: z.string().optional(),
  targetDatabaseName: databaseName,
  targetOwnerName: ownerName,
})

export const transformSteps = list(step, STEPS_MAX).optional()

/** Throws a `MillraceError`. */
export function stepsOf(given: z.output<typeof transformSteps>): Step[] | undefined {
  return given?.map(stepOf)
}

export function describeStep(step: Step): object {
  const common = { transformStepMethod: step.method, transformStepName: step.name }
  if (step.method === 'javascript')
    return {
      ...common,
      ...('file' in step.code ? { scriptFile: step.code.file } : { codeName: step.code.package }),
    }
  const map = step.map.map(({ field, path, ...type }) => ({ recordPath: path, fieldName: field, ...type }))
  return {
    ...common,
    targetTableName: 'table' in step ? step.table : undefined,
    mapOfPropertiesToFields: map,
  }
}

function stepOf(given: z.output<typeof step>, at: number): Step {
  const { transformStepMethod: method, transformStepName: name, codeName = '', targetTableName = '' } = given
  for (const key of new Set(Object.values(NEEDS).flat())) {
    const isNeeded = (NEEDS[method] as readonly string[]).includes(key)
    if (isNeeded === (given[key] !== undefined)) continue
    const cause = `params.transformSteps.${at}: the method ${method} ${isNeeded ? 'needs' : 'takes no'} ${key}.`
    throw badParams(cause, isNeeded ? 'Add it.' : 'Leave it out.')
  }
  if (method === 'javascript') return { name, method, code: { package: codeName } }
  const map = (given.mapOfPropertiesToFields ?? []).map(({ fieldName, recordPath, ...type }) => {
    return { field: fieldName, path: recordPath, ...type }
  })
  return method === 'jsonToDifferentTableFields'
    ? { name, method, table: targetTableName, addsFields: true, map }
    : { name, method, map }
}
