import { z } from 'zod'
import { duration } from '../../model/units.ts'
import { endpointOf, endpointSettings, endpointUrl, type Scheme } from '../endpoint.ts'
import { allowPlainPassword, concurrency, rate, timeout } from '../messaging.ts'

export const SMPP: Scheme = { name: 'smpp', port: 2775, securePort: 3550 }

const ASCII = /^[\x20-\x7e]*$/
const ascii = z.string().regex(ASCII, { error: 'expected ASCII text' })
const numbering = z.strictObject({
  ton: z
    .int()
    .min(0)
    .max(6)
    .describe('The type of number, such as 1 for international or 5 for alphanumeric.'),
  npi: z.int().min(0).max(18).describe('The numbering plan, such as 1 for E.164 or 0 for unknown.'),
})

export const smppConnection = z
  .strictObject({
    type: z.literal('smpp'),
    url: endpointUrl(SMPP).describe('Such as smpp://system_id:password@host:2775, or smpps://… for TLS.'),
    ...endpointSettings,
    allowPlainPassword,
    systemType: ascii.max(12).default('').describe('The system_type of the bind.'),
    from: ascii.min(1).max(20).optional().describe('The sender, where the step names none.'),
    source: numbering
      .optional()
      .describe("The sender's TON and NPI, in place of those that its form implies."),
    destination: numbering.optional().describe("The recipient's TON and NPI, likewise."),
    alphabet: z
      .enum(['gsm', 'ucs2'])
      .default('gsm')
      .describe("ucs2: for all texts, where the server's default alphabet is not GSM 03.38."),
    receive: z
      .boolean()
      .default(true)
      .describe('Asks for receipts, and binds a receiver for them and for replies.'),
    receiptIds: z
      .enum(['same', 'decimal', 'hex'])
      .default('same')
      .describe("How a receipt's text writes an id that the server first gave in the other base."),
    bounceErrors: z
      .array(z.union([z.string(), z.int()]))
      .default([])
      .describe("The provider's `err` codes which mean that a number does not exist."),
    enquireLink: duration
      .refine((ms) => ms >= 1000, { error: 'expected at least 1s' })
      .prefault('30s')
      .describe('How often to ask whether the server is still there.'),
    timeout: timeout.prefault('30s'),
    concurrency: concurrency.default(10),
    rate,
  })
  .superRefine((settings, context) => {
    const { user, password, isSecure, isLocal } = endpointOf(SMPP, settings)
    const expect = (what: string): void =>
      context.addIssue({ code: 'custom', path: ['url'], message: `expected ${what}` })
    if (!ASCII.test(user + password)) expect('a user and a password in ASCII')
    if (password !== '' && !isSecure && !isLocal && !settings.allowPlainPassword)
      expect('smpps://, as others could read the password; or else set "allowPlainPassword: true"')
  })
  .describe('A provider that takes SMS by SMPP 3.4.')

export type SmppSettings = z.output<typeof smppConnection>
