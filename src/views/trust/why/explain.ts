import type { Json } from '../../../model/json.ts'
import { MillraceError } from '../../../model/problem.ts'
import { suggest } from '../../../model/suggest.ts'
import type { Call } from '../../../runtime/operation.ts'
import type { Runtime } from '../../../runtime/runtime.ts'
import type { Row } from '../../../storage/store.ts'
import type { Served } from '../../served.ts'
import { documentKey, readMeta } from '../../stored/document-row.ts'
import type { Edge, View, ViewNode } from '../../view.ts'
import { openServed } from '../built.ts'
import type { Answer, Cited, Place, Reason } from './answer.ts'
import { Ascent } from './ascent.ts'
import { Chronicle } from './chronicle.ts'
import { Descent } from './descent.ts'
import { Inquiry, type Sought } from './inquiry.ts'
import { nameOf } from './lines.ts'
import { StoredRecords } from './stored.ts'
import { TreeGrower } from './tree.ts'

/** A graph may reach one node in very many ways. */
const PATHS_MAX = 32

export interface Question {
  readonly served: Pick<Served, 'view' | 'table'>
  readonly head: ViewNode
  /** What the key may mean, the likeliest first. */
  readonly keys: readonly Json[]
  /** `name` is a stream's or a join's. */
  readonly record: { readonly name: string; readonly keys: readonly Json[] } | undefined
  /** Whether to leave the streams unread. */
  readonly isQuick: boolean
  /** Hides the values of variables in a text that quotes the view's rules. */
  conceal(text: string): string
}

export type Explanation = Omit<Answer, 'definition'>

export async function explain(question: Question, runtime: Runtime, call: Call): Promise<Explanation> {
  try {
    return await answer(question, runtime, call)
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
    const { name } = question.served.view
    const cause = `a record that "${name}" has stored is not JSON.`
    const fix = `Run \`millrace verify ${name} --repair\`.`
    throw new MillraceError('failed', { code: 'damaged-record', cause, fix })
  }
}

async function answer(question: Question, runtime: Runtime, call: Call): Promise<Explanation> {
  const { served, head: node, keys, record } = question
  const { view } = served
  const tables = await openServed(view, runtime.storage.store)
  const [stored, chronicle] = [new StoredRecords(tables, call.signal), new Chronicle(view, runtime)]
  const inquiry = new Inquiry(stored, chronicle, question.conceal)
  const head = await inquiry.seek(node, await stored.codesOf(node, keys))
  const [row] = await served.table.get([documentKey(node.id, head.code)])
  const hiding = head.known ? inquiry.hiding(node, head.known) : []
  const grower = new TreeGrower(inquiry)
  const isDue = head.known !== undefined && hiding.length === 0
  const tree = head.known && isDue && !record ? await grower.grow(node, head.known) : undefined
  const named = record && (await trace(inquiry, node, head, record))
  if (!question.isQuick) await chronicle.read(call)
  const spelt = async (reasons: readonly Reason[]): Promise<Reason[]> =>
    (
      await Promise.all(
        reasons.map((each) => (each.code === 'absent' ? chronicle.reasonsOf(each.about) : each)),
      )
    ).flat()
  return {
    view: view.name,
    key: head.cited.key,
    exists: Boolean(row?.value),
    reasons: [
      ...hiding,
      ...(await chronicle.reasonsOf(head.cited)),
      ...documentReasons(view, head.cited, row, isDue),
    ],
    tree,
    nearMisses: grower.nearMisses,
    named: named && {
      record: named.record,
      places: await Promise.all(
        named.places.map(async (place) => ({ ...place, reasons: await spelt(place.reasons) })),
      ),
      reasons: await chronicle.reasonsOf(named.record),
    },
  }
}

async function trace(
  inquiry: Inquiry,
  headNode: ViewNode,
  head: Sought,
  { name, keys }: NonNullable<Question['record']>,
): Promise<{ record: Cited; places: Place[] }> {
  const paths = pathsTo(headNode, name)
  const nodeOf = (path: readonly Edge[]): ViewNode => path.at(-1)?.child ?? headNode
  const first = nodeOf(paths[0] as Edge[])
  const sought = await inquiry.seek(first, await inquiry.stored.codesOf(first, keys))
  const isDue = head.known !== undefined && headNode.shows(head.known.record)
  const places: Place[] = []
  for (const path of paths.filter((each) => nodeOf(each).stream.name === first.stream.name)) {
    const reasons = await reasonsAgainst(inquiry, path, head, sought)
    const steps = path.filter(({ parent }) => !parent.isLink).map(({ field }) => field)
    places.push({
      path: steps.join('.') + (nodeOf(path).isLink ? ' (through)' : ''),
      included: isDue && sought.known !== undefined && reasons.length === 0,
      reasons,
    })
  }
  return { record: sought.cited, places }
}

/** Leaves out that either record is absent, and why the HEAD gives no document: the answer says those once. */
async function reasonsAgainst(
  inquiry: Inquiry,
  path: readonly Edge[],
  head: Sought,
  sought: Sought,
): Promise<Reason[]> {
  const [last, record] = [path.at(-1), sought.known]
  if (!record) return []
  if (!last) {
    const text = `${nameOf(sought.cited)} has another key than the document.`
    return sought.code === head.code ? [] : [{ code: 'other-head', about: sought.cited, text }]
  }
  const hiding = inquiry.hiding(last.child, record)
  if (!head.known) return hiding
  const descent = new Descent(inquiry, path, record)
  const chain = await descent.find([head.known], false)
  if (!chain) return [...hiding, ...(await new Ascent(inquiry, path, head.known).reasonsAgainst(record))]
  if (hiding.length > 0) return hiding
  const cuts = await descent.cuts(chain)
  return cuts.length > 0 && (await descent.find([head.known], true)) ? [] : cuts
}

/** The ways from the HEAD to the nodes that read a stream of this name, or else that have it themselves. */
function pathsTo(head: ViewNode, name: string): Edge[][] {
  const nodes = new Set([head])
  for (const { children } of nodes) for (const { child } of children) nodes.add(child)
  const up = (node: ViewNode): Edge[][] => {
    const paths: Edge[][] = node === head ? [[]] : []
    for (const edge of node.parents)
      if (nodes.has(edge.parent) && paths.length < PATHS_MAX)
        paths.push(...up(edge.parent).map((path) => [...path, edge]))
    return paths
  }
  const readers = [...nodes].filter(({ stream }) => stream.name === name)
  const paths = (readers.length > 0 ? readers : [...nodes].filter(({ label }) => label === name)).flatMap(up)
  if (paths.length > 0) return paths.slice(0, PATHS_MAX)
  const streams = [...new Set([...nodes].map(({ stream }) => stream.name))]
  const cause = `these documents are made from no stream or join ${JSON.stringify(name)}.`
  throw new MillraceError('not-found', { code: 'unknown-stream', cause, fix: suggest(name, streams) })
}

function documentReasons({ name }: View, about: Cited, row: Row | undefined, isDue: boolean): Reason[] {
  if (row && readMeta(row.meta).oversize) {
    const readers = row.value ? 'Readers keep an older version' : 'It has not been emitted'
    const text = `The document is too large. ${readers}: see \`millrace errors --stage ${name}\`.`
    return [{ code: 'too-large', about, text }]
  }
  if (isDue === (row !== undefined)) return []
  const text = `The view has yet to ${isDue ? 'emit' : 'delete'} the document. If this lasts, run \`millrace verify ${name}\`.`
  return [{ code: 'not-emitted', about, text }]
}
