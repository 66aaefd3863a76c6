import { z } from 'zod'
import { httpHeaders } from '../http/headers.ts'
import { isExposed, urlWithoutLogin } from '../http/url.ts'
import { allowPlainPassword, concurrency, rate, timeout } from '../messaging.ts'

const OWN_HEADER = /^(idempotency-key|content-(type|encoding))$/i

const field = z.string().min(1)
const outcome = z.enum(['bounced', 'deferred', 'refused', 'denied'])

const fieldsSettings = z.strictObject({
  to: field.default('to').describe("The field for the recipient's number."),
  from: field.default('from').describe('The field for the sender.'),
  text: field.default('text').describe("The field for the message's text."),
  receiptUrl: field.optional().describe('With it, each message names a URL for its delivery reports.'),
})

const inboundSettings = z.strictObject({
  secret: z
    .string()
    .min(16, { error: 'expected at least 16 characters' })
    .describe('What the gateway must give, as a password, a bearer token or ?secret=.'),
  from: field.default('from').describe('The field with the number that a reply is from.'),
  text: field.default('text').describe("The field with a reply's text."),
  messageId: field.optional().describe('The field with the id of the message that a report is on.'),
})

export const smsGatewayConnection = z
  .strictObject({
    type: z.literal('sms-gateway'),
    url: urlWithoutLogin('https://sms.example.com/messages').describe('Redirects are not followed.'),
    method: z.enum(['POST', 'PUT', 'GET']).default('POST').describe('With GET, the fields go in the query.'),
    format: z.enum(['json', 'form']).default('json').describe('Of the body.'),
    headers: httpHeaders(OWN_HEADER).optional().describe('More headers. Their values are never printed.'),
    user: z.string().min(1).optional().describe('For a basic log-in.'),
    password: z.string().min(1).optional().describe('For a basic log-in.'),
    allowPlainPassword,
    from: field.optional().describe('The sender, where the step names none.'),
    fields: fieldsSettings
      .prefault({})
      .describe("The gateway's names. In JSON, dots lead into objects and lists."),
    extra: z
      .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
      .optional()
      .describe('More fields for each request. Their values are never printed.'),
    messageId: field.optional().describe("Where the JSON reply has the message's id, such as messages.0.id."),
    errorCode: field.optional().describe("Where the JSON reply has the gateway's own error code."),
    errors: z.record(z.string(), outcome).optional().describe('The outcome for each of those codes.'),
    statuses: z
      .record(z.string().regex(/^[3-5]\d\d$/), outcome)
      .optional()
      .describe('The outcome for each HTTP status, where it is not the usual one.'),
    inbound: inboundSettings.optional().describe('Opens POST /journey/api/sms/{connection} for replies.'),
    timeout: timeout.prefault('30s'),
    concurrency: concurrency.default(8),
    rate,
  })
  .refine(
    ({ url, password, allowPlainPassword }) => !password || allowPlainPassword || !isExposed(new URL(url)),
    {
      path: ['url'],
      error: 'expected https, as others could read the password; or else set "allowPlainPassword: true"',
    },
  )
  .refine(({ errors, errorCode }) => !errors || errorCode, {
    path: ['errors'],
    error: 'expected "errorCode" beside it, to say where the reply has the code',
  })
  .describe('A provider that takes SMS over HTTP.')

export type SmsGatewaySettings = z.output<typeof smsGatewayConnection>
