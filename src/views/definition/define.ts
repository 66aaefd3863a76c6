import type { Path } from '../../model/json.ts'
import { type Report, reportUnder } from '../../model/problem.ts'
import { checkName, defaultStream, type StreamDefinition } from '../../model/stream.ts'
import type { Givens } from '../../runtime/feature.ts'
import { readDefinition, writeDefinition } from '../rebuild/origin.ts'
import { declareIndexes } from '../serving/indexes/declared.ts'
import { derivedSinkId } from '../stored/sinks.ts'
import type { Origin, View } from '../view.ts'
import { outlineGraphForm } from './graph-form.ts'
import type { NodeOutline, Outline } from './outline.ts'
import { planView } from './plan-view.ts'
import type { ViewSettings, ViewsSettings } from './settings.ts'
import { outlineShortForm } from './short-form.ts'

/** A stream's name, and where it stands in the `views` section. */
export interface StreamUse {
  readonly stream: string
  readonly path: Path
}

/** A view whose own settings are checked, which is enough to make the catalog. */
export interface DeclaredView {
  readonly name: string
  readonly reads: readonly StreamUse[]
  readonly writes: StreamUse
  /** What the catalog should say of the stream that it writes. */
  readonly outputStream: StreamDefinition
  /** Plans it, once the catalog is known. */
  define(givens: ViewGivens): View
}

type ViewGivens = Pick<Givens, 'stream' | 'shared' | 'topicOf'> &
  Partial<Pick<Givens, 'writerOf' | 'conceal' | 'reveal'>>

const NODES_MAX = 100
const OUTPUT_KEEP_MS = 24 * 60 * 60 * 1000

/** Reports with paths that begin inside the `views` section. After an error, no view may be run. */
export function declareViews(settings: ViewsSettings, report: Report): DeclaredView[] {
  const declared = Object.entries(settings).map(([name, own]) =>
    declareView(name, own, reportUnder(report, name)),
  )
  const keyOnly = Object.entries(settings).filter(([, { mode }]) => mode === 'key-only')
  for (const { stream, path } of declared.flatMap(({ reads }) => reads)) {
    const [source] = keyOnly.find(([name, { to = name }]) => to === stream) ?? []
    if (source === undefined) continue
    const cause = `the messages of "${stream}" hold no documents to join, as the view "${source}" is key-only.`
    report({ path, code: 'key-only-input', cause, fix: `Give "${source}" another mode.` })
  }
  return declared
}

function declareView(name: string, settings: ViewSettings, report: Report): DeclaredView {
  const { to: output = name, mode, shape, id = derivedSinkId(name), compressionWindow } = settings
  const { outsideReaders = mode === 'key-only' || settings.id !== undefined } = settings
  const outline = outlineOf(settings, report)
  const indexes = declareIndexes(settings.indexes, report)
  const outputPath = settings.to === undefined ? [] : ['to']
  checkName(name, 'view', [], report)
  if (output !== name) checkName(output, 'view', outputPath, report)
  for (const { stream, streamPath } of outline.nodes) checkName(stream, 'view', streamPath, report)
  const heads = outline.nodes.filter((node) => outline.edges.every(({ child }) => child !== node))
  return {
    name,
    reads: outline.nodes.map(({ stream, streamPath }) => ({ stream, path: [name, ...streamPath] })),
    writes: { stream: output, path: [name, ...outputPath] },
    outputStream: {
      ...defaultStream(output),
      tombstones: 'delete',
      // The keys of several HEADs may be equal, so compaction would drop the documents of all but one.
      retention: heads.length > 1 ? undefined : { keepMs: OUTPUT_KEEP_MS, compact: true },
      derivation: {
        heads: heads.map(({ stream }) => stream),
        added: mode === 'key-only' || shape === 'nested' ? undefined : joinedTo(heads, outline),
        selected: heads[0]?.select?.map(({ as, path }) => [as.join('.'), path.join('.')]),
        keyOnly: mode === 'key-only',
        ...(mode === 'patch' && { hasPatches: true }),
      },
    },
    define(givens) {
      const { stream, shared, topicOf } = givens
      const origin = originOf(name, settings, outline, givens)
      const sharing = {
        sinkId: shared ? id : undefined,
        outsideReaders,
        compressionWindowMs: compressionWindow,
      }
      return planView(
        { name, output, mode, shape, indexes, topicOf, origin, ...sharing },
        outline,
        stream,
        report,
      )
    },
  }
}

function originOf(name: string, settings: ViewSettings, { nodes }: Outline, givens: ViewGivens): Origin {
  const { writerOf, conceal = (_, text) => text, reveal = (_, text) => text } = givens
  return {
    text() {
      const streams = [...new Set(nodes.map(({ stream }) => stream))].map((stream) => givens.stream(stream))
      return writeDefinition({ settings, streams }, (text) => conceal('views', text))
    },
    plan(text) {
      const stored = readDefinition(text, (concealed) => reveal('views', concealed))
      const stream = (wanted: string): StreamDefinition => ({
        ...(stored.streams.find((each) => each.name === wanted) ?? defaultStream(wanted)),
        // It must not wait for a source that has left since.
        isCaptured: givens.stream(wanted).isCaptured,
      })
      let isSound = true
      const report: Report = ({ warning = false }) => {
        isSound &&= warning
      }
      const view = declareView(name, stored.settings, report).define({ ...givens, stream })
      return isSound ? view : undefined
    },
    mayWrite: (stream) => (writerOf?.(stream) ?? name) === name,
  }
}

function joinedTo(parents: readonly NodeOutline[], { edges }: Outline): string[] {
  return edges.filter(({ parent }) => parents.includes(parent)).map(({ field }) => field)
}

function outlineOf(settings: ViewSettings, report: Report): Outline {
  const { from, graph } = settings
  const nothing: Outline = { nodes: [], edges: [] }
  const stray = (['from', 'join', 'where', 'select'] as const).find(
    (name) => graph && settings[name] !== undefined,
  )
  if (stray) {
    const fix = 'Use either "graph", with any "where" and "select" on its nodes, or "from" and "join".'
    report({
      path: [stray],
      code: 'two-forms',
      cause: `a view with "graph" cannot also have "${stray}".`,
      fix,
    })
  }
  if (!graph && from === undefined) {
    const fix = 'Add "from" with the stream whose records become the documents.'
    report({ path: [], code: 'missing-from', cause: 'the view has neither "from" nor "graph".', fix })
    return nothing
  }
  const nodes = graph ? graph.nodes.length : countNodes(settings)
  if (nodes > NODES_MAX) {
    const cause = `the view has ${nodes} nodes, and the most is ${NODES_MAX}.`
    report({ path: [], code: 'too-many-nodes', cause, fix: 'Split it into views that read each other.' })
    return nothing
  }
  return graph ? outlineGraphForm(graph, report) : outlineShortForm(from as string, settings, report)
}

function countNodes({ join = {} }: Pick<ViewSettings, 'join'>): number {
  return Object.values(join).reduce((count, child) => count + countNodes(child) + (child.through ? 1 : 0), 1)
}
