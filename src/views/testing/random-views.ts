import type { StreamDefinition } from '../../model/stream.ts'
import type { Dice } from '../../model/testing/dice.ts'
import {
  type GraphSettings,
  type JoinSettings,
  MODES,
  type RuleSettings,
  SHAPES,
  type ViewSettings,
} from '../definition/settings.ts'
import { stream } from './plan.ts'
import { randomEdgeFilter, randomOn, randomWhere } from './random-filters.ts'
import { COMPOSITE_STREAM, STREAMS } from './random-history.ts'
import { randomAggregate, randomHeadSelect, randomResult } from './random-results.ts'

/** All that decides one view's documents and messages. */
export interface Definition {
  readonly view: ViewSettings & { readonly to: string }
  readonly streams: readonly StreamDefinition[]
  readonly documentBytesMax: number
}

export const AMPLE_BYTES = 2 ** 24

type Joins = Pick<ViewSettings, 'from' | 'where' | 'select' | 'join' | 'graph'>

export function randomDefinition(dice: Dice, joins = randomJoins(dice)): Definition {
  return {
    view: { ...joins, to: 'out', mode: dice.pick(MODES), shape: dice.pick(SHAPES) },
    streams: STREAMS.map((name) => randomStream(dice, name)),
    documentBytesMax: AMPLE_BYTES,
  }
}

/** The definition with one thing changed. A new `to` is never a stream that was written before. */
export function redefined(dice: Dice, old: Definition): Definition {
  const { to, mode, shape } = old.view
  const withView = (view: Partial<Definition['view']>): Definition => ({
    ...old,
    view: { ...old.view, ...view },
  })
  const withStreams = (setting: 'key' | 'variation' | 'deleted' | 'tombstones'): Definition => ({
    ...old,
    streams: old.streams.map((each) => ({ ...each, [setting]: randomStream(dice, each.name)[setting] })),
  })
  return dice.oneOf(
    () => ({ ...old, view: { ...randomJoins(dice), to, mode, shape } }),
    () => ({
      ...old,
      view: { ...(old.view.from ? randomTree(dice, old.view.from) : randomGraph(dice)), to, mode, shape },
    }),
    () => withView({ mode: dice.pick(MODES) }),
    () => withView(dice.pick([{ shape: dice.pick(SHAPES) }, { to: `${to}2` }])),
    () => withStreams('key'),
    () => withStreams(dice.pick(['variation', 'variation', 'deleted', 'tombstones'])),
    () => ({ ...old, documentBytesMax: dice.pick([300, 600, 1500, AMPLE_BYTES]) }),
  )
}

function randomStream(dice: Dice, name: string): StreamDefinition {
  return stream(name, {
    key: dice.pick(name === COMPOSITE_STREAM ? [[], ['tenant', 'id'], ['id', 'tenant']] : [[], ['id']]),
    variation: dice.pick([undefined, undefined, ['version'], ['meta', 'at']]),
    deleted: dice.pick([undefined, ['gone']]),
    tombstones: dice.pick(['ignore', 'delete']),
  })
}

function randomJoins(dice: Dice): Joins {
  return dice.chance(65) ? randomTree(dice, dice.pick(STREAMS)) : randomGraph(dice)
}

function randomTree(dice: Dice, from: string): Joins {
  let joinsLeft = dice.pick([0, 1, 2, 2, 3, 3, 4, 4, 5])
  function joinsAt(depth: number): Record<string, JoinSettings> {
    const count = depth === 3 ? 0 : Math.min(joinsLeft, 1 + dice.below(2))
    joinsLeft -= count
    // A join named `y`, or after a stream, replaces a field that records have.
    const names = dice.shuffled([...STREAMS, 'y', 'others']).slice(0, count)
    return Object.fromEntries(names.map((name) => [name, joinNamed(name, depth)]))
  }
  function joinNamed(name: string, depth: number): JoinSettings {
    if (dice.chance(20)) return { from: dice.pick(STREAMS), on: { x: 'x' }, aggregate: randomAggregate(dice) }
    const join = dice.chance(75) ? joinsAt(depth + 1) : {}
    const hasJoins = Object.keys(join).length > 0
    return {
      from: STREAMS.includes(name) && dice.chance(70) ? undefined : dice.pick(STREAMS),
      ...randomRule(dice),
      through: dice.chance(15) ? { from: dice.pick(STREAMS), ...randomRule(dice) } : undefined,
      ...randomResult(dice, hasJoins),
      join: hasJoins ? join : undefined,
    }
  }
  const where = dice.chance(25) ? randomWhere(dice) : undefined
  return { from, where, select: randomHeadSelect(dice), join: joinsAt(0) }
}

function randomRule(dice: Dice): RuleSettings {
  const on = dice.chance(75) ? randomOn(dice) : undefined
  return {
    on,
    filter: dice.chance(on ? 20 : 90) ? randomEdgeFilter(dice) : undefined,
    where: dice.chance(20) ? randomWhere(dice) : undefined,
  }
}

function randomGraph(dice: Dice): Joins {
  const ids = dice.shuffled(STREAMS).slice(dice.below(3))
  const links = ids.flatMap((parent, index) =>
    ids
      .slice(index + 1)
      .flatMap((child) => (dice.chance(55) ? [{ id: `${parent}->${child}`, parent, child }] : [])),
  )
  const nodes = ids.map((id): GraphSettings['nodes'][number] => ({
    id,
    edges: {
      in: links.filter(({ child }) => child === id).map((link) => link.id),
      out: links.filter(({ parent }) => parent === id).map((link) => link.id),
    },
    where: dice.chance(15) ? randomWhere(dice) : undefined,
    select: randomHeadSelect(dice),
  }))
  const edges = links.map(({ id }) => ({ id, filter: dice.chance(88) ? randomEdgeFilter(dice) : undefined }))
  return { graph: { nodes: dice.shuffled(nodes), edges: dice.shuffled(edges) } }
}
