import type { Reply } from '../../connections/http/client.ts'
import { Outage, Refused } from '../destination.ts'

/** With these, a receiver blames what it was sent. */
const REFUSALS = [400, 409, 413, 422]

export function failureOf({ status, text }: Reply, origin: string): Refused | Outage {
  const cause = `${origin} answered ${status}${text ? ` (${text})` : ''}.`
  if (!REFUSALS.includes(status)) return new Outage('Connectivity', cause, fixFor(status))
  const fix =
    status === 413
      ? 'Let the receiver take larger requests, or send less of the record with "columns"'
      : 'Mend the record or the receiver'
  return new Refused('Data validation', `${cause} ${fix}, then replay the event.`)
}

function fixFor(status: number): string {
  if (status < 400) return 'Redirects are not followed. Set the connection\'s "url" to the final address.'
  if (status === 401 || status === 403)
    return 'Check the connection\'s "secret" and "headers" against the receiver\'s, and the clocks of both machines.'
  if (status === 408 || status === 429 || status >= 500)
    return 'The events are sent again until the receiver takes them. If this lasts, look at its log.'
  return 'Check the connection\'s "url", and that the receiver takes a POST of JSON there.'
}
