import { describeGroupsV5 } from '@platformatic/kafka'
import type { Clock } from '../../../model/clock.ts'
import type { Problem } from '../../../model/problem.ts'
import { KafkaError, retrying } from '../client.ts'
import { newest } from './assignment.ts'
import { decodeSubscription } from './consumer-protocol.ts'
import type { Group } from './group.ts'
import { groupInUse } from './problems.ts'
import { rebalanceLimitMs } from './seat.ts'

const OUTAGE_MS_MAX = 5000
const POLL_MS = 100

/** The fingerprint of the job's newest member. A group shows its members' facts only between rebalances. */
export async function findWorking(
  group: Group,
  job: string,
  sessionTimeoutMs: number,
  clock: Clock,
): Promise<string | Problem | undefined> {
  const limitMs = rebalanceLimitMs(sessionTimeoutMs)
  const deadlineMs = clock.monotonicMs() + limitMs
  do {
    const { groups } = await retrying(OUTAGE_MS_MAX, () =>
      group.send(describeGroupsV5.api, [group.name], false),
    )
    const [described] = groups
    if (!described || described.members.length === 0) return undefined
    if (described.groupState === 'Stable') {
      const members = described.members.flatMap(
        ({ memberMetadata }) => decodeSubscription(memberMetadata) ?? [],
      )
      if (members.length === 0) return groupInUse(group.name).problems[0]
      return newest(members.filter((member) => member.job === job))?.fingerprint
    }
    await new Promise<void>((resolve) => clock.after(POLL_MS, resolve))
  } while (clock.monotonicMs() < deadlineMs)
  throw new KafkaError('REBALANCE_IN_PROGRESS', true, {
    code: 'kafka-rebalancing',
    cause: `the consumer group "${group.name}" has not settled in ${limitMs / 1000} s`,
    fix: 'Look for a worker that keeps starting and stopping, and try again.',
  })
}
