import { BACKFILL, type LoggedMessage } from '../model/message.ts'
import type { Log, Position } from '../storage/log.ts'

export function placeOf({ stream, partition, offset }: LoggedMessage): string {
  return `offset ${offset} of "${stream}"${partition === undefined ? '' : `, partition ${partition}`}`
}

/** An update that changes its key may arrive as two messages. They have one place in the log, so no turn ends between them. */
export function isWithinPair(messages: readonly LoggedMessage[], index: number): boolean {
  const [first, second] = [messages[index - 1], messages[index]]
  return (
    second?.offset !== undefined && first?.offset === second.offset && first.partition === second.partition
  )
}

/** What is made a second time must not look like news, which could send somebody a second email. */
export function withRereadMarked(
  messages: readonly LoggedMessage[],
  reached: readonly Position[],
  log: Log,
): readonly LoggedMessage[] {
  if (reached.length === 0) return messages
  const { stream } = messages[0] as LoggedMessage
  const ends = reached.map((position) => log.locate(stream, position).offsets)
  return messages.map((message) => {
    const { partition = 0, offset = 0, headers } = message
    const isReread = ends.some((offsets) => offset < (offsets.get(partition) ?? 0))
    return isReread ? { ...message, headers: { ...headers, ...BACKFILL } } : message
  })
}
