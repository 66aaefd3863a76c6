// On a shared store a view has another fingerprint. So its first start there is a rebuild, which takes the records and
// the documents from the moved tables, reads no stream again, and emits only what differs: nothing.

import type { Problem } from '../../model/problem.ts'
import { type Carrier, type Passage, shardsOf, unsettled, withJson } from '../../runtime/carrier.ts'
import type { Stage } from '../../runtime/stage.ts'
import type { Row, Store } from '../../storage/store.ts'
import type { ShardState } from '../cluster/shard-state.ts'
import { openSuccessorRow } from '../rebuild/rows.ts'
import { STATE_TABLE, StateRow, type ViewState } from './state.ts'

export function viewsCarrier(stages: readonly Stage[]): Carrier {
  return {
    /** The rebuild would emit their unfinished work and unread input as backfill, which enters nobody into a journey. */
    async obstacles({ ledger, log, store }) {
      const obstacles: Problem[] = []
      for (const { name, reads } of stages.filter(({ kind }) => kind === 'view')) {
        const { fingerprint, busy, settled, position } = await ledger.progress(name)
        const isSettled =
          settled !== null && reads.every((stream) => log.distance(stream, settled, position) === 0)
        const state = await new StateRow(await store.table(STATE_TABLE), name).read()
        if (!state) continue
        const end = await log.end(reads)
        const isBehind = state.holdings.some(({ stream }) => log.distance(stream, position, end) > 0)
        if (await isRebuilding(state, store))
          obstacles.push(unsettled(`the view "${name}" is being rebuilt.`))
        else if (fingerprint !== '' && (busy || !isSettled || isBehind))
          obstacles.push(unsettled(`the view "${name}" was stopped with documents yet to emit.`))
      }
      return obstacles
    },
    load: async (_, passage) => ({
      translation: (table) => (table === STATE_TABLE.name ? (row) => stateRows(row, passage) : undefined),
    }),
  }
}

async function isRebuilding(state: ViewState, store: Store): Promise<boolean> {
  const successor = await (await openSuccessorRow(store, state.shelf)).read()
  return (successor ?? state.handover ?? state.resumeAt) !== undefined
}

function stateRows(row: Row, passage: Passage): Row[] {
  const state: ViewState = JSON.parse(row.value)
  const { generation, epoch, documentBytesMax, documents, holdings } = state
  const [output, ...manner] = JSON.parse(state.output)
  const shared: ViewState = {
    ...state,
    holdings: holdings.map((holding) => ({ ...holding, topic: passage.topicOf(holding.stream) })),
    output: JSON.stringify([passage.topicOf(output), ...manner]),
    since: holdings.map(({ stream }) => [stream, generation]),
  }
  const shards = shardsOf(row.key, passage).map(({ index, count }): Row => {
    const own: ShardState = {
      generation,
      epoch,
      documentBytesMax,
      documents: index === 0 ? documents : 0,
      shardCount: count,
      fresh: undefined,
      adopted: [],
      sweep: undefined,
      loading: false,
      leanings: [],
      omissions: [],
    }
    return withJson({ ...row, meta: '' }, own, `${row.key}/${index}`)
  })
  return [withJson(row, shared), ...shards]
}
