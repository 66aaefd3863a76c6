import { createHmac } from 'node:crypto'

const BASE64_PREFIX = 'whsec_'

/** The three headers of the Standard Webhooks specification. The id holds no full stop. */
export function signatureHeaders(
  secret: string,
  id: string,
  nowMs: number,
  body: Uint8Array,
): Record<string, string> {
  const key = secret.startsWith(BASE64_PREFIX)
    ? Buffer.from(secret.slice(BASE64_PREFIX.length), 'base64')
    : Buffer.from(secret)
  const timestamp = String(Math.floor(nowMs / 1000))
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` }
}
