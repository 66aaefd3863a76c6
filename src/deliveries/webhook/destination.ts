import { isExposed } from '../../connections/http/url.ts'
import type { Connection } from '../../connections/settings.ts'
import { WebhookSender } from '../../connections/webhook/sender.ts'
import { type Clock, systemClock } from '../../model/clock.ts'
import type { Destination, Remark, Target } from '../destination.ts'
import { throwAsOutage } from '../http/outage.ts'
import { failureOf } from './failure.ts'
import { messageBody, messageId } from './message.ts'

/** With names and ids added, this mostly stays under the 1 MiB at which many servers refuse a request. */
const PARCEL_BYTES_MAX = 256 * 1024

/** One signed POST for each parcel. A receiver keeps no mark, so it tells a repeat by the ids. */
export function openDestination(
  { settings }: Connection<'webhook'>,
  target: Target,
  clock: Clock = systemClock,
): Destination {
  const url = new URL(settings.url)
  const sender = new WebhookSender(settings, clock)
  return {
    bytesMax: PARCEL_BYTES_MAX,
    inspect: async () => (isExposed(url) ? [plainHttp(url)] : []),
    async write({ rows }) {
      const reply = await sender.post(messageId(rows, target), messageBody(rows, target)).catch(throwAsOutage)
      if (!reply.ok) throw failureOf(reply, url.origin)
    },
    close: async () => sender.close(),
  }
}

function plainHttp({ origin }: URL): Remark {
  return {
    code: 'plain-http',
    cause: `records and headers go to ${origin} unencrypted.`,
    fix: 'Use an https URL.',
    warning: true,
  }
}
