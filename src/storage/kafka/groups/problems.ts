// Why a worker has no place in its group, or no shards there.

import { formatProblem, messageOf } from '../../../model/problem.ts'
import { isKafkaError, KafkaError } from '../errors.ts'

/** The `id` of a failure in which something other than Millrace handed out the partitions. */
const FOREIGN_ASSIGNMENT = 'FOREIGN_ASSIGNMENT'

export function groupInUse(group: string): KafkaError {
  return new KafkaError(FOREIGN_ASSIGNMENT, false, {
    code: 'kafka-group-in-use',
    cause: `another program, such as Farm Data or a Stream Processor, is reading in the consumer group "${group}"`,
    fix: 'Stop it, and this worker joins by itself. If both are to run, give Millrace another group.',
  })
}

export function outdated(job: string): string {
  return formatProblem({
    code: 'outdated-worker',
    cause: `a worker that started later has other settings for "${job}", so this one is given no work`,
    fix: 'Restart this worker with the same project as the others.',
  })
}

export function explainFailure(error: unknown, group: string, sessionTimeoutMs: number): string {
  const session = `${sessionTimeoutMs / 1000} s`
  if (isKafkaError(error, 'INCONSISTENT_GROUP_PROTOCOL', FOREIGN_ASSIGNMENT)) return groupInUse(group).message
  if (isKafkaError(error, 'UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION')) {
    return formatProblem({
      code: 'kafka-membership-lost',
      cause: `the consumer group "${group}" went on without this worker, which is joining again`,
      fix: `If this recurs, find what stalls the worker or its network for ${session}, or raise log.sessionTimeout.`,
    })
  }
  if (isKafkaError(error, 'INVALID_SESSION_TIMEOUT')) {
    return formatProblem({
      code: 'kafka-session-timeout',
      place: 'log.sessionTimeout',
      cause: `the brokers do not allow a session of ${session}`,
      fix: 'Choose one between their group.min.session.timeout.ms and group.max.session.timeout.ms.',
    })
  }
  return `cannot take part in the consumer group "${group}": ${messageOf(error)}`
}
