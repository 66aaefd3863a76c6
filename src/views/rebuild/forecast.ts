import { counted } from '../../runtime/operation-parts.ts'
import type { Store } from '../../storage/store.ts'
import { ShardRows } from '../cluster/shard-state.ts'
import { StateRow, type ViewState } from '../stored/state.ts'
import { streamsOf, type View } from '../view.ts'
import { firstState } from './first-state.ts'
import { rebuildOf } from './progress.ts'
import { canGoOn, openSuccessorRow, readEarlier, unfinishedHandover } from './rows.ts'

/** What the next `run` will rebuild of a view, for people. */
export async function forecastOf(view: View, documentBytesMax: number, store: Store): Promise<string[]> {
  const old = await (await StateRow.open(store, view)).read()
  if (!old) return []
  const isShared = view.sinkId !== undefined
  const next = isShared ? undefined : await (await openSuccessorRow(store, old.shelf)).read()
  const say = (text: string, ...details: string[]): string[] => [
    `view ${view.name} ${text}`,
    ...details.map((line) => `  ${line}`),
    '',
  ]
  if (old.fingerprint === view.fingerprint && next)
    return say('has been changed back, so its rebuild will be dropped.')
  if ((next ?? old).fingerprint === view.fingerprint) {
    const progress = await rebuildOf(view, store)
    if (progress) return say(`is being rebuilt, and goes on with ${progress.phase}.`)
    if (old.documentBytesMax === documentBytesMax) return []
    return say('will assemble every document again, as limits.documentSize has changed.')
  }
  const shards = isShared ? [...(await (await ShardRows.open(store, view)).all()).values()] : [old]
  const documents = shards.reduce((sum, shard) => sum + shard.documents, 0)
  const goesOn = !isShared && canGoOn(await readEarlier(store, view, old.shelf), old, view)
  if (old.handover && !goesOn) {
    const { cause, fix } = unfinishedHandover(view.name)
    return say('has changed, and will halt:', cause, fix)
  }
  return say(
    'has changed, and will be rebuilt:',
    ...(old.handover ? ['first emits the remaining differences of its last rebuild'] : []),
    ...(next ? ['drops the unfinished rebuild for another definition'] : []),
    ...stepsOf(view, old, documents),
    readersLine(isShared, goesOn),
  )
}

function stepsOf(view: View, old: ViewState, documents: number): string[] {
  const { adopted, epoch } = firstState(view, old.documentBytesMax, old)
  const [streams, held] = [streamsOf(view), [...new Set(old.holdings.map(({ stream }) => stream))]]
  const listing = (text: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${text} ${names.join(', ')}`] : []
  const emits =
    epoch === old.epoch ? 'those that differ' : 'them all, as its mode, stream or HEADs have changed'
  return [
    ...listing(
      'copies the stored records of',
      streams.filter((stream) => !adopted.includes(stream)),
    ),
    ...listing(
      'reads from the start:',
      adopted.filter((stream) => !held.includes(stream)),
    ),
    ...listing(
      'reads again, under a new variation, tombstones or topic:',
      adopted.filter((stream) => held.includes(stream)),
    ),
    ...listing(
      'drops the stored records of',
      held.filter((stream) => !streams.includes(stream)),
    ),
    `assembles every document (now ${counted(documents, 'document')}), and emits ${emits}`,
  ]
}

function readersLine(isShared: boolean, goesOn: boolean): string {
  if (isShared)
    return 'in place: input waits while it copies, and readers then see old and new documents until it ends'
  return goesOn
    ? 'readers see the old definition, kept current, until the new one takes over'
    : 'readers see the old documents until the new ones take over, and input waits, as the old definition cannot go on'
}
