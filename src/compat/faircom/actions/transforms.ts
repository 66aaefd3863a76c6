import { z } from 'zod'
import { stringifyJson } from '../../../model/json.ts'
import { MillraceError } from '../../../model/problem.ts'
import type { Engine } from '../../../tables/engine.ts'
import { AT_ONCE_MAX, type Progress } from '../../../tables/steps/jobs.ts'
import { action } from '../action.ts'
import { cellsOf, columnsOf, RowWriter } from '../format.ts'
import { badParams, choice, list, placeFields } from '../params.ts'
import { stepsOf, transformSteps } from '../steps.ts'

const SCOPES = ['firstRecord', 'lastRecord', 'specificRecords', 'allRecords', 'stop'] as const
const scope = choice(SCOPES, {
  firstRecord: ['first'],
  lastRecord: ['last'],
  specificRecords: ['specific', 'specificRecord', 'chosenRecords', 'selectedRecords'],
  allRecords: ['all'],
})

/** FairCom's documentation does not say what the list of ids is called. */
const ID_LISTS = [
  'recordIds',
  'recordIDs',
  'specificRecords',
  'specificRecordIds',
  'testRecordIds',
  'records',
]

/** With `numberFormat: string`, ids reach a client as text. */
const id = z.preprocess((value) => (typeof value === 'string' ? Number(value) : value), z.int().min(1))

const recordsFields = { ...placeFields, tableName: z.string(), ids: list(id).optional() }

const testIntegrationTableTransformSteps = action(
  {
    ...recordsFields,
    transformSteps,
    testTransformScope: scope,
    testTableName: z.string().optional(),
  },
  async (params, { engine, format }) => {
    const { tableName, testTransformScope: scope, ids, testTableName: copy } = params
    const steps = stepsOf(params.transformSteps)
    checkIds(scope, ids)
    if (scope === 'stop') return describeProgress(await engine.jobs.stop(tableName, 'trial'))
    if (scope === 'allRecords') return describeProgress(await engine.jobs.tryAll(tableName, { steps, copy }))
    const which = ids ?? (scope === 'firstRecord' ? 'first' : 'last')
    const { table, records } = await engine.trials.run(tableName, which, steps)
    const writer = new RowWriter(columnsOf(table), format)
    const pairs = records.map(({ before, after }) => {
      const [was, is] = [before, after].map((record) => writer.textOf(cellsOf(table, record)))
      // FairCom's spelling.
      return `"recordBeforeBeingTransformed":${was},"recordAferBeingTransformed":${is}`
    })
    const data = `"data":[${pairs.map((pair) => `{${pair}}`)}]`
    return `{${[...pairs.slice(0, 1), data, `"fields":${stringifyJson(writer.fields)}`]}}`
  },
  { ids: ID_LISTS, testTransformScope: ['scope'] },
)

const rerunIntegrationTableTransformSteps = action(
  { ...recordsFields, scope },
  async ({ tableName, scope, ids }, { engine }) => {
    checkIds(scope, ids)
    if (scope === 'stop') return describeProgress(await engine.jobs.stop(tableName, 'rerun'))
    const chosen =
      scope === 'allRecords' ? undefined : (ids ?? [idAtEnd(engine, tableName, scope === 'lastRecord')])
    const progress = await engine.jobs.rerun(tableName, { ids: chosen })
    const isShort = progress.state === 'running' && progress.recordsTotal <= AT_ONCE_MAX
    return describeProgress(isShort ? await engine.jobs.finish(tableName) : progress)
  },
  { ids: ID_LISTS },
)

export const transformActions = { testIntegrationTableTransformSteps, rerunIntegrationTableTransformSteps }

export function describeProgress(progress: Progress | undefined): object {
  if (!progress) return { transformStatus: 'none', transformPercentComplete: 0 }
  return {
    transformStatus: progress.state,
    transformPercentComplete: progress.percent,
    transformRecordCount: progress.records,
    transformErrorCount: progress.errors,
    transformErrorMessage: progress.reason,
    testTableName: progress.copy,
  }
}

function checkIds(scope: (typeof SCOPES)[number], ids: readonly number[] | undefined): void {
  if ((scope === 'specificRecords') === (ids !== undefined)) return
  throw badParams('params.ids and the scope specificRecords go together.', 'Give both, or neither.')
}

function idAtEnd({ catalog, reader }: Engine, name: string, backwards: boolean): number {
  const [record] = reader.page(catalog.get(name), { backwards, recordsMax: 1 })
  if (record) return record.id
  const cause = `table "${name}" has no records.`
  throw new MillraceError('not-found', { code: 'unknown-record', cause, fix: 'Insert one first.' })
}
