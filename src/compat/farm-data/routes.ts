import { mapTexts } from '../../connections/environment.ts'
import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from '../../model/json.ts'
import { nestingOf } from '../../model/json-text.ts'
import { MillraceError } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import type { Project } from '../../project/project.ts'
import { Metrics } from '../../runtime/metrics.ts'
import type { KafkaSettings } from '../../storage/kafka/settings.ts'
import { farmDataGraph } from '../../views/definition/describe.ts'
import type { ServedView, Views } from '../../views/views.ts'
import type { PlainRoute } from '../route.ts'
import { addStreamProcessorMetrics } from '../stream-processor/metrics.ts'
import { addFarmDataMetrics } from './metrics.ts'

const WHICH_VIEW = { view: 'The view, if the project has several.' }

/** Farm Data's routes. It runs one view, so where a project has several, `?view=` chooses. */
export function farmDataRoutes(project: Project): PlainRoute[] {
  const prefix = project.blueprint.settings.server.apiPrefix.replace(/\/$/, '')
  const prefixed = viewRoutes(project).map((route) => ({ ...route, path: prefix + route.path }))
  return [...probeRoutes(project), ...prefixed]
}

function probeRoutes({ context, blueprint }: Project): PlainRoute[] {
  const metrics = new Metrics(context.runtime)
  const { settings } = blueprint
  addFarmDataMetrics(metrics, context, settings)
  if ('succession' in settings.log)
    addStreamProcessorMetrics(metrics, context.runtime, settings.log as KafkaSettings)
  // The server listens only once the stages are started, and answers 503 once it is told to stop.
  const reply = async (): Promise<string> => '{"status":"OK"}'
  return [
    { path: '/-/healthz', summary: 'Tell that the process is alive', open: true, reply },
    { path: '/-/ready', summary: 'Tell that the process takes requests', open: true, reply },
    {
      path: '/-/metrics',
      summary: 'Give metrics for Prometheus',
      contentType: metrics.registry.contentType,
      reply: () => metrics.text(),
    },
  ]
}

function viewRoutes({ context: { views }, blueprint }: Project): PlainRoute[] {
  return [
    {
      path: '/heads/{node}/items/{key}',
      summary: 'Give a document as {"value","dependencies"}, by its JSON key in base64url',
      query: WHICH_VIEW,
      async reply({ node = '', key = '', view }) {
        const { documents } = view === undefined ? viewWithHead(views, node) : views.named(view)
        const document = await documents.getNested(decodeKey(key, blueprint.settings.limits.nesting), node)
        if (document !== undefined) return document
        throw new MillraceError('not-found', { code: 'no-document', cause: `"${node}" has no such item.` })
      },
    },
    {
      path: '/reflection/aggregation/graph',
      summary: "Give a view's nodes and edges",
      query: WHICH_VIEW,
      async reply({ view }) {
        const graph = farmDataGraph(chosenView(views, view).view) as Json
        return stringifyJson(mapTexts(graph, (text) => blueprint.conceal('views', text)))
      },
    },
    {
      path: '/reflection/aggregation/heads',
      summary: "Give a view's HEAD nodes",
      query: WHICH_VIEW,
      async reply({ view }) {
        const heads = headsOf(chosenView(views, view))
        return JSON.stringify(heads.length === 1 ? { default: heads[0] } : { heads })
      },
    },
  ]
}

function chosenView(views: Views, name: string | undefined): ServedView {
  if (name !== undefined) return views.named(name)
  const none = new MillraceError('not-found', { code: 'unknown-view', cause: 'the project has no view.' })
  return soleView(views.all, none)
}

function viewWithHead(views: Views, node: string): ServedView {
  const none = new MillraceError('not-found', {
    code: 'unknown-head',
    cause: `no view has the HEAD ${JSON.stringify(node)}.`,
    fix: suggest(node, new Set(views.all.flatMap(headsOf))),
  })
  return soleView(
    views.all.filter((served) => headsOf(served).includes(node)),
    none,
  )
}

function soleView(candidates: readonly ServedView[], none: MillraceError): ServedView {
  const [first, ...others] = candidates
  if (!first) throw none
  if (others.length === 0) return first
  const fix = `Add ?view= with one of: ${candidates.map(({ view }) => view.name).join(', ')}.`
  throw new MillraceError('usage', { code: 'which-view', cause: 'several views could be meant.', fix })
}

function headsOf({ view }: ServedView): string[] {
  return view.heads.map(({ id }) => id)
}

function decodeKey(encoded: string, depthMax: number): JsonObject {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(Buffer.from(encoded, 'base64url'))
    const key = /^[\w-]+={0,2}$/.test(encoded) && nestingOf(text) <= depthMax ? parseJson(text) : undefined
    if (isObject(key)) return key
  } catch {
    // Refused below, like any other key that is no object.
  }
  throw new MillraceError('usage', {
    code: 'bad-key',
    cause: 'the key is not a JSON object in base64url.',
    fix: 'For {"id":7}, write eyJpZCI6N30.',
  })
}
