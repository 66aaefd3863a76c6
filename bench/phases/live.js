import { costFigures, figure } from '../figures.js'
import { preparePost } from '../project.js'
import { isolated } from '../tools/isolated.js'
import { timed } from '../tools/timing.js'

export const BATCH_EVENTS = 1000
const SHARE_OF_FLOOR = 1 / 45

/** @type {import('../main.js').Phase} */
export const live = {
  summary: `batches of ${BATCH_EVENTS} changes, posted with \`wait\` to a fresh \`run\``,
  async measure({ project, workload, floor }) {
    const target = { atLeast: (await floor()) * SHARE_OF_FLOOR }
    await project.prepare([workload.snapshot])
    const { events, ms, usage } = await postChanges(project, workload.changes, 'live')
    return [
      figure('rate', (events / ms) * 1000, 'events/s', target),
      figure('input', events, 'events'),
      figure('time', ms / 1000, 's'),
      ...costFigures([usage], project.diskBytes()),
      figure('checked', await project.check(), 'documents'),
    ]
  },
}

/**
 * Posts each batch once the documents of the one before are out.
 * @param {import('../project.js').Project} project
 * @param {string} part
 * @param {string} profileAs
 */
export async function postChanges(project, part, profileAs) {
  const batches = await isolated(
    import.meta.resolve('../shop/requests.js'),
    'batchedPosts',
    part,
    BATCH_EVENTS,
  )
  const events = batches.flat().reduce((sum, { count }) => sum + count, 0)
  const { result: ms, usage } = await project.serving(profileAs, (client) => {
    const prepared = batches.map((posts) => posts.map((post) => preparePost(client, post)))
    return timed(async () => {
      for (const batch of prepared) await Promise.all(batch.map((send) => send()))
    })
  })
  project.parts.push(part)
  return { events, ms, usage }
}
