import type { Problem } from '../../../model/problem.ts'
import { LEDGER_TABLE } from '../../../runtime/ledger.ts'
import { counted } from '../../../runtime/operation-parts.ts'
import type { Project } from '../../project.ts'
import type { Origin } from './origin.ts'

const STAGES_MAX = 2 ** 16

/** What has not come across as it was. */
export async function remarksOn({ dropped, store }: Origin, { blueprint }: Project): Promise<Problem[]> {
  const remarks = [...dropped]
    .filter(([stream, count]) => count > 0 && blueprint.catalog.get(stream).retention?.compact)
    .map(([stream, count]) => shortHistory(stream, count))
  const plans = [...blueprint.plans.values()]
  const known = new Set(
    plans.flatMap(({ stages, tasks = [] }) => [...stages, ...tasks].map(({ name }) => name)),
  )
  const table = await store.table(LEDGER_TABLE)
  for (const { key, value } of await table.scan({
    after: 'progress/',
    before: 'progress0',
    rowsMax: STAGES_MAX,
  })) {
    const name = /^progress\/(.+)\/0$/.exec(key)?.[1]
    if (name !== undefined && !known.has(name) && JSON.parse(value).position !== '')
      remarks.push(removedStage(name))
  }
  return remarks
}

function shortHistory(stream: string, count: number): Problem {
  return {
    code: 'history-dropped',
    cause: `retention had dropped the first ${counted(count, 'message')} of "${stream}". Views keep those records.`,
    fix: 'A compacted topic cannot show that. Do not use `verify --repair` on what reads it, which would remove them.',
  }
}

function removedStage(name: string): Problem {
  return {
    code: 'removed-stage',
    cause: `"${name}" is not in the project file. Its state has been moved, but not split into shards.`,
    fix: 'If it comes back under this name, one worker does all of its work.',
  }
}
