import { z } from 'zod'
import { httpUrl } from '../http/url.ts'

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/
const HEADER_VALUE = /^[\t\x20-\x7e]*$/

/** Millrace sets these, or `fetch` does. */
const RESERVED_HEADER =
  /^(webhook-(id|timestamp|signature)|idempotency-key|content-(type|length|encoding)|host|connection|keep-alive|transfer-encoding|upgrade|expect)$/i

const SECRET = /^(?!whsec_)|^whsec_[A-Za-z0-9+/]{2,}={0,2}$/

const url = httpUrl('https://example.com/hooks/orders').refine(
  (text) => new URL(text).username === '' && new URL(text).password === '',
  { error: 'expected no user or password in the URL: give an Authorization header in "headers"' },
)

const headers = z
  .record(z.string(), z.string().regex(HEADER_VALUE, { error: 'expected one line of ASCII text' }))
  .superRefine((given, context) => {
    const seen = new Set<string>()
    for (const name of Object.keys(given)) {
      const message = faultOfName(name, seen)
      if (message) context.addIssue({ code: 'custom', path: [name], message })
      seen.add(name.toLowerCase())
    }
  })

function faultOfName(name: string, earlier: ReadonlySet<string>): string | undefined {
  if (!HEADER_NAME.test(name)) return 'expected the name of a header, such as X-Api-Key'
  if (RESERVED_HEADER.test(name)) return 'Millrace sets this header itself, so leave it out'
  return earlier.has(name.toLowerCase()) ? 'this header is given twice, so leave one out' : undefined
}

export const webhookConnection = z.strictObject({
  type: z.literal('webhook'),
  url: url.describe('Where to POST. Redirects are not followed.'),
  secret: z
    .string()
    .min(1)
    .regex(SECRET, { error: 'expected base64 after "whsec_", such as `openssl rand -base64 32` prints' })
    .describe('Signs each request: whsec_ and then the key in base64, or any other text, used as it is.'),
  headers: headers
    .optional()
    .describe('More headers, such as Authorization. Their values are never printed.'),
})

export type WebhookSettings = z.output<typeof webhookConnection>
