import type { API } from '@platformatic/kafka'
import { onTestFinished, vi } from 'vitest'
import { systemClock } from '../../../model/clock.ts'
import type { Message } from '../../../model/message.ts'
import { message } from '../../testing/messages.ts'
import { KafkaClient, KafkaError, NO_ANSWER, retrying } from '../client.ts'
import { type KafkaLog, type KafkaLogOptions, openKafkaLog } from '../kafka-log.ts'
import { Line } from '../line.ts'
import type { KafkaSettings } from '../settings.ts'
import { fetchByName } from '../wire/fetch.ts'
import { produce } from '../wire/produce.ts'
import { removeTopics, testKafkaSettings } from './settings.ts'

export interface Rig extends KafkaLog {
  readonly settings: KafkaSettings
  /** Sends any request to the controller, which on the tests' cluster also leads every partition. */
  ask<Args extends unknown[], Response>(api: API<Args, Response>, ...args: Args): Promise<Response>
}

/** A log that is closed when the test ends. It leaves its topics. */
export async function openForTest(
  settings: KafkaSettings,
  options: Partial<KafkaLogOptions> = {},
): Promise<KafkaLog> {
  const defaults = { clock: systemClock, retentionOf: () => undefined, messageBytesMax: 2 ** 24 }
  const log = await openKafkaLog(settings, { ...defaults, ...options })
  onTestFinished(() => log.close())
  return log
}

/** A log with topics of its own, which go when the test ends. */
export async function newRig(
  overrides: Parameters<typeof testKafkaSettings>[0] = {},
  options: Partial<KafkaLogOptions> = {},
): Promise<Rig> {
  const settings = testKafkaSettings({ partitions: 2, ...overrides })
  const client = new KafkaClient(settings)
  onTestFinished(() => {
    client.close()
    return removeTopics(settings)
  })
  return {
    ...(await openForTest(settings, options)),
    settings,
    ask: (api, ...args) => retrying(20_000, async () => client.send(await client.controller(), api, ...args)),
  }
}

/** Ten keys, with several versions of each. */
export function numbered(stream: string, from: number, count: number): Message[] {
  return Array.from({ length: count }, (_, index) => message(stream, (from + index) % 10, from + index))
}

export const NO_ANSWER_ERROR = new KafkaError(NO_ANSWER, true, {
  code: 'kafka-unreachable',
  cause: 'no answer',
})

/** Until the test ends, stands between every request and the broker. `send` passes the request on. */
export function intercept(handle: (key: number, send: () => Promise<unknown>) => Promise<unknown>): void {
  const { send } = Line.prototype
  const spy = vi.spyOn(Line.prototype, 'send').mockImplementation(function (this: Line, api, ...args) {
    return handle(api.key, () => send.call(this, api, ...args))
  })
  onTestFinished(() => spy.mockRestore())
}

/** Until the test ends, clients take the cluster for Kafka 2.8, which has older forms of transactions and fetches. */
export function seemOld(): void {
  const { abilities } = KafkaClient.prototype
  const spy = vi.spyOn(KafkaClient.prototype, 'abilities').mockImplementation(async function (
    this: KafkaClient,
  ) {
    const { versions } = await abilities.call(this)
    return { versions: new Map([...versions, [produce.key, 9], [fetchByName.key, 12]]), features: new Map() }
  })
  onTestFinished(() => spy.mockRestore())
}
