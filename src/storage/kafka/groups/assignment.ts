import { createHash } from 'node:crypto'

/** What decides whether two workers may share a job. */
export interface Edition {
  readonly fingerprint: string
  readonly shardCount: number
  readonly startedMs: number
}

export interface Candidate extends Edition {
  readonly id: string
  readonly owned: readonly number[]
  /** The group's generation in which it was given `owned`. */
  readonly generation: number
  /** Its one shard stays with it while it lives, whoever joins: a successor would repeat its last messages. */
  readonly keeps?: boolean | undefined
}

/** The one that started last. A tie is settled the same way in any order. */
export function newest<T extends Edition>(editions: readonly T[]): T | undefined {
  return editions.toSorted(
    (a, b) =>
      b.startedMs - a.startedMs || compareText(a.fingerprint, b.fingerprint) || b.shardCount - a.shardCount,
  )[0]
}

export function agree(a: Edition, b: Edition): boolean {
  return a.fingerprint === b.fingerprint && a.shardCount === b.shardCount
}

/**
 * Each candidate's shards, in order. Those that agree with the newest get even shares, and keep all that they can.
 * A lone shard goes by lot instead, or the first worker to start would keep every such job.
 */
export function assignShards(job: string, candidates: readonly Candidate[]): Map<string, number[]> {
  const result = new Map<string, number[]>(candidates.map(({ id }) => [id, []]))
  const edition = newest(candidates)
  if (!edition) return result
  const keeper = findOwners(candidates).get(0)
  if (keeper?.keeps) return result.set(keeper.id, [0])
  const { shardCount } = edition
  const eligible = candidates.filter((candidate) => agree(candidate, edition))
  const owners = shardCount === 1 ? new Map<number, Candidate>() : findOwners(eligible)
  const shards = Array.from({ length: shardCount }, (_, shard) => shard)

  // The larger shares go to those that hold most, since that moves least.
  const shares = eligible
    .map((candidate) => ({
      id: candidate.id,
      held: shards.filter((shard) => owners.get(shard) === candidate),
      lot: createHash('sha256').update(`${job}\n${candidate.id}`).digest('hex'),
    }))
    .sort((a, b) => b.held.length - a.held.length || compareText(a.lot, b.lot))
    .map(({ id, held }, rank) => {
      const size = Math.floor(shardCount / eligible.length) + (rank < shardCount % eligible.length ? 1 : 0)
      return { id, size, kept: held.slice(0, size) }
    })

  const taken = new Set(shares.flatMap(({ kept }) => kept))
  const free = shards.filter((shard) => !taken.has(shard))
  for (const { id, size, kept } of shares) {
    const share = [...kept, ...free.splice(0, size - kept.length)]
    share.sort((a, b) => a - b)
    result.set(id, share)
  }
  return result
}

/** A member that missed a generation may still claim what another was given since. The later claim holds. */
function findOwners(candidates: readonly Candidate[]): Map<number, Candidate> {
  const oldestFirst = candidates.toSorted((a, b) => a.generation - b.generation || compareText(a.id, b.id))
  return new Map(oldestFirst.flatMap((candidate) => candidate.owned.map((shard) => [shard, candidate])))
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0
}
