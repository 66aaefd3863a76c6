// A position on Kafka: for each stream, the next offset of each partition. This file loads no driver.

import { MillraceError } from '../../model/problem.ts'
import { type PartitionLag, type Position, START, type Whereabouts } from '../log.ts'

type ByPartition = Readonly<Record<number, number>>

export interface Mark {
  readonly stream: string
  readonly topic: string
  /** The offsets mean nothing in another topic of the same name. */
  readonly id: string
  readonly offsets: ByPartition
  /** Where the partitions began, if that was known and is not 0. */
  readonly starts?: ByPartition | undefined
}

export interface PartitionOffset {
  readonly stream: string
  readonly topic: string
  readonly partition: number
  /** Of the next message to read. */
  readonly offset: number
}

export function marksOf(position: Position): Map<string, Mark> {
  if (position === START) return new Map()
  try {
    const marks: Mark[] = JSON.parse(position)
    if (marks.every(({ offsets }) => offsets)) return new Map(marks.map((mark) => [mark.stream, mark]))
  } catch {
    // Told below.
  }
  throw new MillraceError('usage', {
    code: 'foreign-position',
    cause: `the position ${position.slice(0, 100)} was not made by a Kafka log`,
    fix: 'Use the log that it came from, or start again with an empty store.',
  })
}

/** Equal marks give equal text, in whatever order they come. */
export function positionOf(marks: Iterable<Mark>): Position {
  const sorted = [...marks]
    .filter(({ offsets }) => Object.keys(offsets).length > 0)
    .sort((a, b) => (a.stream < b.stream ? -1 : 1))
    .map(({ stream, topic, id, offsets, starts }) => ({ stream, topic, id, offsets, starts }))
  return sorted.length === 0 ? START : JSON.stringify(sorted)
}

export function offsetsOf(position: Position): PartitionOffset[] {
  return [...marksOf(position).values()].flatMap(({ stream, topic, offsets }) =>
    Object.entries(offsets).map(([partition, offset]) => ({ stream, topic, partition: +partition, offset })),
  )
}

export function locate(stream: string, position: Position): Whereabouts {
  const { id = '', offsets = {} } = marksOf(position).get(stream) ?? {}
  return {
    origin: id,
    offsets: new Map(Object.entries(offsets).map(([partition, offset]) => [+partition, offset])),
  }
}

export function restrict(position: Position, streams: readonly string[]): Position {
  return positionOf([...marksOf(position).values()].filter(({ stream }) => streams.includes(stream)))
}

export function merge(positions: readonly Position[]): Position {
  const merged = new Map<string, Mark>()
  for (const mark of positions.flatMap((position) => [...marksOf(position).values()])) {
    const earlier = merged.get(mark.stream)
    if (!earlier || !isSameTopic(earlier, mark)) merged.set(mark.stream, mark)
    else {
      const starts = (earlier.starts ?? mark.starts) && { ...earlier.starts, ...mark.starts }
      merged.set(mark.stream, { ...mark, offsets: { ...earlier.offsets, ...mark.offsets }, starts })
    }
  }
  return positionOf(merged.values())
}

/** Counts offsets, of which transactions' markers and aborted or compacted messages also take some. */
export function distance(stream: string, from: Position, to: Position): number {
  const target = marksOf(to).get(stream)
  return target ? lagsIn(marksOf(from).get(stream), target).reduce((sum, { lag }) => sum + lag, 0) : 0
}

export function distances(from: Position, to: Position): PartitionLag[] {
  const origins = marksOf(from)
  return [...marksOf(to).values()].flatMap((target) => lagsIn(origins.get(target.stream), target))
}

function lagsIn(origin: Mark | undefined, target: Mark): PartitionLag[] {
  const reached = origin && isSameTopic(origin, target) ? origin.offsets : {}
  return Object.entries(target.offsets).map(([number, offset]) => {
    const partition = Number(number)
    const begun = Math.max(reached[partition] ?? 0, target.starts?.[partition] ?? 0)
    return { topic: target.topic, partition, lag: Math.max(0, offset - begun) }
  })
}

export function isSameTopic(a: Pick<Mark, 'topic' | 'id'>, b: Pick<Mark, 'topic' | 'id'>): boolean {
  return a.id === b.id && a.topic === b.topic
}
