import { agree, assignShards, newest } from './assignment.ts'
import { decodeSubscription, encodeAssignment } from './consumer-protocol.ts'

export interface Applicant {
  readonly memberId: string
  readonly metadata: Buffer | null
}

export interface Allotment {
  readonly memberId: string
  readonly assignment: Buffer
}

/** What a group's leader hands out. Jobs that were given the same group are each spread over their own members. */
export function allot(applicants: readonly Applicant[]): Allotment[] {
  const members = applicants.map(({ memberId, metadata }) => ({
    id: memberId,
    facts: decodeSubscription(metadata),
  }))
  const strangers = members.filter(({ facts }) => !facts).map(({ id }) => id)
  const ours = members.flatMap(({ id, facts }) => (facts ? [{ ...facts, id }] : []))
  const allotments = strangers.map((memberId) => ({ memberId, assignment: encodeAssignment([]) }))

  for (const job of new Set(ours.map((member) => member.job))) {
    const candidates = ours.filter((member) => member.job === job)
    const shardsById = assignShards(job, candidates)
    const edition = newest(candidates)
    for (const member of candidates) {
      const shards = shardsById.get(member.id) ?? []
      const topics = member.topics
        .map(({ name, partitions }) => ({
          name,
          partitions: partitionsOf(shards, member.shardCount, partitions),
        }))
        .filter(({ partitions }) => partitions.length > 0)
      const outdated = shards.length === 0 && !agree(member, edition ?? member)
      allotments.push({
        memberId: member.id,
        assignment: encodeAssignment(topics, { shards, outdated, strangers }),
      })
    }
  }
  return allotments
}

function partitionsOf(shards: readonly number[], shardCount: number, partitionCount: number): number[] {
  const owned = new Set(shards)
  const all = Array.from({ length: partitionCount }, (_, partition) => partition)
  return all.filter((partition) => owned.has(partition % shardCount))
}
