import { z } from 'zod'
import { httpHeaders } from '../../connections/http/headers.ts'
import { urlWithoutLogin } from '../../connections/http/url.ts'
import { mongodbConnection } from '../../connections/mongodb/settings.ts'
import { duration } from '../../model/units.ts'
import { faultOfTemplate } from './http/path.ts'

/** Not TRACE, whose answer would show the configured headers to the script, and not CONNECT. */
export const HTTP_CACHE_METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'] as const

const durable = z
  .strictObject({ type: z.literal('durable') })
  .describe("The processor's own state, which is committed with its messages.")

const mongodb = z
  .strictObject({
    type: z.literal('mongodb'),
    connection: z.string().describe('A connection of the type mongodb.'),
    collection: z
      .string()
      .regex(/^(?!system\.|\.)[^$\0]{1,190}$/, {
        error: 'expected up to 190 characters, without "$", and without "system." or "." at the start',
      })
      .describe('It is made at the first write.'),
    database: mongodbConnection.shape.database.describe("The default is the connection's."),
  })
  .describe('A collection, which other workers and programs may share.')

const view = z
  .strictObject({
    type: z.literal('view'),
    view: z.string().describe('The name of the view.'),
    head: z.string().optional().describe('The HEAD, if the view has several.'),
  })
  .describe("Looks up the documents of one of the project's views.")

const requestFields = {
  headers: httpHeaders(/^(accept-encoding|te|http2-settings|proxy-connection)$/i)
    .optional()
    .describe('Headers for every request, such as Authorization. Their values are never printed.'),
  timeout: duration
    .refine((ms) => ms > 0, { error: 'expected a duration above 0' })
    .prefault('10s')
    .describe('The longest that one request may take.'),
  ttl: duration.optional().describe('How long to remember each answer and each miss. The default is never.'),
  http2: z.boolean().default(false).describe('Speaks HTTP/2 from the start, in place of HTTP/1.1.'),
}

const queryValue = z.union([z.string(), z.number(), z.boolean()])

const http = z
  .strictObject({
    type: z.literal('http'),
    url: urlWithoutLogin('https://example.com/api').describe(
      'The base URL, which no request leaves. Only its origin is ever printed.',
    ),
    path: z
      .string()
      .superRefine((template, context) => {
        const message = faultOfTemplate(template)
        if (message) context.addIssue({ code: 'custom', message })
      })
      .default('')
      .describe('Follows the URL, with placeholders that the key fills, such as /users/{id}.'),
    method: z.enum(HTTP_CACHE_METHODS).default('GET').describe('No request has a body.'),
    query: z
      .record(
        z.string(),
        z.union([queryValue, z.array(queryValue)], { error: 'expected a text, a number, or a list of them' }),
      )
      .optional()
      .describe('Query parameters for every request. A list repeats the parameter.'),
    ...requestFields,
  })
  .describe('Looks up the answers of an HTTP API.')

const farmData = z
  .strictObject({
    type: z.literal('farm-data'),
    url: urlWithoutLogin('http://farm-data:3000').describe('Where the /heads route begins.'),
    head: z
      .string()
      .regex(/[^.]/, { error: 'expected the id of a HEAD node' })
      .describe('The id of the HEAD node.'),
    ...requestFields,
  })
  .describe('Looks up the documents of a Farm Data service, or of another Millrace.')

const cache = z.discriminatedUnion('type', [durable, mongodb, view, http, farmData])

export const cachesSettings = z
  .record(z.string(), cache)
  .prefault({})
  .describe('What the script reaches as caches(name).')

export type CacheSettings = z.output<typeof cache>
export type SettingsOf<Type extends CacheSettings['type']> = Extract<CacheSettings, { type: Type }>
