import { stringifyJson } from '../../model/json.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { newSweep } from '../engine/sweep.ts'
import type { Holding, ViewState } from '../stored/state.ts'
import { nodeTableSpec, shelfOf } from '../stored/tables.ts'
import { streamsOf, type View, type ViewNode } from '../view.ts'

/**
 * The state in which a definition begins. If the view had another before, this is a rebuild: the stored
 * records are carried over, streams that are new to it are read from their start, and a sweep assembles
 * every document.
 */
export function firstState(
  view: View,
  documentBytesMax: number,
  old: ViewState | undefined,
  generation: number = (old?.generation ?? 0) + 1,
): ViewState {
  const heads = view.heads.length > 1 ? view.heads.map(({ id }) => id).sort() : []
  const output = JSON.stringify([view.topicOf(view.output) ?? view.output, view.mode, heads])
  const sources = (old?.carryover?.sources ?? old?.holdings ?? []).filter((holding) =>
    isReusable(holding, view),
  )
  const isAdopted = (stream: string): boolean =>
    old !== undefined && !sources.some((source) => source.stream === stream)
  return {
    fingerprint: view.fingerprint,
    generation,
    holdings: view.nodes.map((node) => holdingOf(view, generation, node)),
    shelf: shelfOf(view, generation),
    output,
    epoch: (old?.epoch ?? 0) + (old?.output === output ? 0 : 1),
    documentBytesMax,
    documents: old?.documents ?? 0,
    fresh: undefined,
    carryover: old && { sources, node: 0, done: 0 },
    adopted: streamsOf(view).filter(isAdopted),
    sweep: old && newSweep(),
    leanings: [],
  }
}

/** By which settings a view chooses a stream's current records. */
export function rulesOf({ variation, tombstones }: StreamDefinition): string {
  return stringifyJson([variation, tombstones])
}

function holdingOf(view: View, generation: number, node: ViewNode): Holding {
  return {
    stream: node.stream.name,
    topic: view.topicOf(node.stream.name),
    table: nodeTableSpec(view, generation, node),
    rules: rulesOf(node.stream),
  }
}

/** Under other rules, other changes would have won; so the stream is read again, if it is still whole. */
function isReusable({ stream: name, topic, rules }: Holding, view: View): boolean {
  if (topic !== view.topicOf(name)) return false
  const stream = view.nodes.find((node) => node.stream.name === name)?.stream
  return stream !== undefined && (rules === rulesOf(stream) || stream.retention?.compact === false)
}
