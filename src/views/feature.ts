import type { Report } from '../model/problem.ts'
import type { Feature, Givens, Plan, ViewAccess, Wiring } from '../runtime/feature.ts'
import type { Store } from '../storage/store.ts'
import { type DeclaredView, declareViews } from './definition/define.ts'
import { describeView } from './definition/describe.ts'
import { viewsSettings } from './definition/settings.ts'
import { Documents } from './documents.ts'
import { indexName } from './serving/indexes/declared.ts'
import { viewStage } from './stage.ts'
import { checkSinks, exposureOf } from './stored/sinks.ts'
import { viewVerifier } from './trust/verifier.ts'
import type { View } from './view.ts'
import { Views } from './views.ts'

export const feature: Feature<typeof viewsSettings, Views> = {
  settings: viewsSettings,
  draft(settings, report) {
    const declared = declareViews(settings, report)
    return { wirings: declared.map(wiringOf), plan: (givens) => planOf(declared, givens, report) }
  },
}

function wiringOf({ name, reads, writes, outputStream }: DeclaredView): Wiring {
  return {
    name,
    kind: 'view',
    path: [name],
    reads,
    writes: [{ definition: outputStream, path: writes.path }],
  }
}

function planOf(declared: readonly DeclaredView[], givens: Givens, report: Report): Plan<Views> {
  const { limits, cacheBytes } = givens
  const views = declared.map((view) => view.define(givens))
  checkSinks(views, report)
  const viewLimits = {
    documentBytesMax: limits.documentSize,
    cacheBytesMax: Math.floor(cacheBytes / views.length),
  }
  return {
    stages: views.map((view) => viewStage(view, viewLimits)),
    exposed: views.flatMap((view) => view.nodes.flatMap((node) => exposureOf(view, node) ?? [])),
    views: new Map(views.map((view) => [view.name, accessTo(view)])),
    keepsRecords: views.length > 0,
    describe: () => views.flatMap(viewLines),
    forecast: views.length > 0 ? (store) => forecast(views, limits.documentSize, store) : undefined,
    serve: ({ storage }) => new Views(views, storage, (text) => givens.conceal('views', text)),
    verifiers: (runtime) => views.map((view) => viewVerifier(view, runtime, limits.documentSize)),
  }
}

async function forecast(views: readonly View[], documentBytesMax: number, store: Store): Promise<string[]> {
  const { forecastOf } = await import('./rebuild/forecast.ts')
  return (await Promise.all(views.map((view) => forecastOf(view, documentBytesMax, store)))).flat()
}

/** A stage that reads this way is committed after what it has read, and need not wait for a sync. */
function accessTo(view: View): ViewAccess {
  return {
    heads: view.heads.map(({ id }) => id),
    open: (store) => new Documents(view, { store, flush: async () => {} }),
  }
}

function viewLines(view: View): string[] {
  const sentences = describeView(view).flatMap(({ depth, text, plan }) => {
    const indent = '  '.repeat(depth + 1)
    return plan === undefined ? [indent + text] : [indent + text, `${indent}  plan: ${plan}`]
  })
  const indexes = view.indexes.map((index) => `  documents are indexed by ${indexName(index)}`)
  return [`view ${view.name} (${view.mode}) writes the stream ${view.output}`, ...sentences, ...indexes, '']
}
