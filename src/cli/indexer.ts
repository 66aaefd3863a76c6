import { counted } from '../runtime/operation-parts.ts'
import { type Location, loadProject } from './location.ts'
import type { Terminal } from './terminal.ts'

export interface IndexerOptions extends Location {
  readonly dryRun?: boolean
}

export async function indexer(options: IndexerOptions, terminal: Terminal): Promise<void> {
  const { blueprint, warnings, file } = await loadProject(options, { storeOnly: true })
  for (const warning of warnings) terminal.warn(warning)
  const { store } = blueprint.settings
  if (store.type !== 'mongodb') {
    return terminal.print([`Nothing to do: ${file} uses the embedded store, which makes its own indexes.`])
  }
  const { createExposed, describeExposed } = await import('../storage/mongodb/indexer.ts')
  const exposures = [...blueprint.plans.values()].flatMap(({ exposed = [] }) => exposed)
  const collections = describeExposed(exposures)
  const outcomes = options.dryRun ? undefined : await createExposed(store, exposures)
  const lines = collections.flatMap(({ collection, indexes }) => [
    collection,
    ...indexes.map(({ name, key, unique }) => {
      const outcome = outcomes?.find((made) => made.collection === collection && made.index === name)
      const state = outcome ? (outcome.created ? 'created ' : 'exists  ') : ''
      return `  ${state}${JSON.stringify(key)}${unique ? ' unique' : ''}`
    }),
  ])
  const total = counted(collections.flatMap(({ indexes }) => indexes).length, 'index', 'indexes')
  const whole = `${total} on ${counted(collections.length, 'collection')}`
  const created = outcomes?.filter((outcome) => outcome.created).length
  await terminal.print([
    ...lines,
    outcomes ? `Created ${created} of ${whole}.` : `${whole}. Nothing was created.`,
  ])
}
