import { MillraceError } from '../../../model/problem.ts'
import type { Log, Position } from '../../log.ts'
import { refused } from '../errors.ts'
import type { Group } from '../groups/group.ts'
import { marksOf, positionOf } from '../position.ts'
import { PATIENCE_MS, retrying } from '../retry.ts'
import { type Committed, offsetFetch } from '../wire/offset-fetch.ts'
import type { Succession } from './settings.ts'

/**
 * Where a consumer of the group would go on. Undefined if all the group's offsets bear this signature:
 * then the store that signed them is at least as far.
 */
export async function groupPosition(
  log: Log,
  group: Group,
  { input, offsetReset }: Succession,
  signature?: string,
): Promise<Position | undefined> {
  const end = marksOf(await log.end([input])).get(input)
  if (!end) {
    const cause = `the topic of the stream "${input}" does not exist`
    throw new MillraceError('failed', { code: 'missing-topic', cause, fix: 'Create it.' })
  }
  const partitions = Object.keys(end.offsets).map(Number)
  const committed = await committedOffsets(group, end.topic, partitions)
  if (committed.length > 0 && committed.every(({ metadata }) => metadata === signature)) return undefined
  const offsetIn = (partition: number): number => {
    const [first, last] = [end.starts?.[partition] ?? 0, end.offsets[partition] as number]
    const offset = committed.find((each) => each.partition === partition)?.offset ?? -1
    if (offset >= first && offset <= last) return offset
    if (offsetReset !== 'error') return offsetReset === 'earliest' ? first : last
    throw new MillraceError('failed', {
      code: 'no-offset',
      cause: `the consumer group "${group.name}" has no offset within partition ${partition} of "${end.topic}"`,
      fix: 'Set one with kafka-consumer-groups, or set "auto.offset.reset" to earliest or latest.',
    })
  }
  const offsets = Object.fromEntries(partitions.map((partition) => [partition, offsetIn(partition)]))
  return positionOf([{ ...end, offsets, starts: undefined }])
}

export function committedOffsets(group: Group, topic: string, partitions: number[]): Promise<Committed[]> {
  return retrying(PATIENCE_MS, async () => {
    const answer = await group.send(offsetFetch, group.name, topic, partitions)
    const failed = [answer, ...answer.partitions].find(({ errorCode }) => errorCode !== 0)
    if (!failed) return answer.partitions.filter(({ offset }) => offset >= 0)
    group.forgetCoordinator()
    throw refused(failed.errorCode, `tell the offsets of the consumer group "${group.name}"`)
  })
}
