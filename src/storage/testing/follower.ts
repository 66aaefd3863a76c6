import { onTestFinished } from 'vitest'
import type { Message } from '../../model/message.ts'
import { type Batch, type Log, type Position, type Reader, type ReadLimits, START, WHOLE } from '../log.ts'
import { ROOMY, untimed } from './messages.ts'

/** Uses a reader as a stage does: it asks again only when it is woken, so a wake that is lost fails the test. */
export interface Follower {
  readonly reader: Reader
  /** Resolves once `check` gives something. It is tried now, and after each wake. */
  until<T>(check: () => Promise<T | undefined | false> | T | undefined | false): Promise<T>
  batch(limits?: ReadLimits): Promise<Batch>
  /** At least this many messages, without their times. */
  take(count: number, limits?: ReadLimits): Promise<Message[]>
}

/** The reader is closed when the test ends. */
export async function follow(
  log: Log,
  streams: string[],
  from: Position = START,
  shard = WHOLE,
): Promise<Follower> {
  let wake = (): void => {}
  const reader = await log.openReader({ streams, from, shard, wake: () => wake() })
  onTestFinished(() => reader.close())
  const until: Follower['until'] = async (check) => {
    for (;;) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve
      })
      const result = await check()
      if (result) return result
      await woken
    }
  }
  const batch = (limits = ROOMY): Promise<Batch> => until(() => reader.next(limits))
  const take = async (count: number, limits = ROOMY): Promise<Message[]> => {
    let messages: Message[] = []
    while (messages.length < count) messages = messages.concat(untimed(await batch(limits)))
    return messages
  }
  return { reader, until, batch, take }
}
