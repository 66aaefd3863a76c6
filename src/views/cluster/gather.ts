import { groupBy } from '../../model/group-by.ts'
import type { Message } from '../../model/message.ts'
import { LIVE } from '../engine/trail.ts'
import { headIdIn } from '../stored/document-row.ts'
import type { Update, Updates } from './updates.ts'

/** The updates at the start of a batch, each record once. */
export interface Gathered {
  /** How many of the messages it covers. */
  readonly count: number
  readonly updates: readonly Update[]
}

/** Merges repeated updates, and stops before there are more than `urgentMax` that are not bulk. */
export function gather(messages: readonly Message[], codec: Updates, urgentMax: number): Gathered {
  const links = new Map<string, Update>()
  const documents = new Map<string, Update>()
  const urgent = { links: 0, documents: 0 }
  let count = 0
  for (; count < messages.length; count++) {
    const update = codec.read(messages[count] as Message)
    if (!update) continue
    const [merged, kind] =
      update.purpose === 'link' ? ([links, 'links'] as const) : ([documents, 'documents'] as const)
    const earlier = merged.get(update.target)
    if (!update.bulk && (earlier?.bulk ?? true) && ++urgent[kind] > urgentMax) break
    merged.set(update.target, earlier ? both(earlier, update) : update)
  }
  return { count, updates: [...links.values(), ...documents.values()] }
}

/** Splits updates into those that can be dealt with in one go: of one purpose, lane and node. */
export function groupsOf(updates: readonly Update[]): Update[][] {
  const groups = groupBy(updates, ({ purpose, lane, target }) => `${purpose} ${lane} ${headIdIn(target)}`)
  return [...groups.values()]
}

function both(a: Update, b: Update): Update {
  return {
    target: a.target,
    purpose: a.purpose === 'announce' ? a.purpose : b.purpose,
    lane: a.lane === LIVE ? LIVE : b.lane,
    bulk: a.bulk && b.bulk,
  }
}
