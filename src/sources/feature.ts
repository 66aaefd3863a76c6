import { reportUnder } from '../model/problem.ts'
import type { Feature } from '../runtime/feature.ts'
import { leftBehind } from './attachments.ts'
import { sourcesSettings } from './settings.ts'
import { Sources } from './sources.ts'

export const feature: Feature<typeof sourcesSettings, Sources> = {
  settings: sourcesSettings,
  async draft(settings, report) {
    // Every command plans the project, and most of this feature's code is of no use to one without sources.
    const declared =
      Object.keys(settings).length > 0 ? (await import('./define.ts')).declareSources(settings, report) : []
    return {
      wirings: declared.map(({ wiring }) => wiring),
      plan(givens) {
        const sources = declared.flatMap(({ define }) => define(givens) ?? [])
        return {
          stages: [],
          tasks: sources.map((source) => ({ ...source, kind: 'source' })),
          describe: () => sources.flatMap((source) => source.describe()),
          async survey(remark) {
            const found = await Promise.all(
              sources.map((source) => source.inspect(reportUnder(remark, source.name))),
            )
            return new Map(sources.flatMap(({ name }, at) => (found[at] ? [[name, found[at]]] : [])))
          },
          warnings: (store) => leftBehind(store, Object.keys(settings)),
          serve: (runtime) => new Sources(sources, runtime),
        }
      },
    }
  },
}
