import { z } from 'zod'
import { httpHeaders } from '../../connections/http/headers.ts'
import { urlWithoutLogin } from '../../connections/http/url.ts'
import { byteSize, duration } from '../../model/units.ts'

const interval = duration.refine((ms) => ms > 0, { error: 'expected a duration above 0' })
const parameter = z.string().min(1)
const field = z.string().min(1)

const more = field
  .optional()
  .describe('The field of the body that is false on the last page, such as has_more. Dots reach inside.')

const paging = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('page').describe('Counts pages, until one is empty.'),
    param: parameter.default('page').describe('The query parameter that takes the number of the page.'),
    start: z.int().min(0).default(1).describe('The number of the first page.'),
    total: field.optional().describe('The field of the body that says how many pages there are.'),
    more,
  }),
  z.strictObject({
    type: z.literal('offset').describe('Counts records, until a page is empty.'),
    param: parameter.default('offset').describe('The query parameter that takes the number to skip.'),
    start: z.int().min(0).default(0).describe('The offset of the first record.'),
    total: field.optional().describe('The field of the body that says how many records there are.'),
    more,
  }),
  z.strictObject({
    type: z.literal('cursor').describe('Sends back a token from each page, until one has none.'),
    field: field.describe('The field of the body that holds the token for the next page. Dots reach inside.'),
    param: parameter.default('cursor').describe('The query parameter that takes the token.'),
    more,
  }),
  z.strictObject({
    type: z.literal('url').describe('Follows a URL in each page, until one has none.'),
    field: field.describe('The field of the body that holds the URL of the next page. Dots reach inside.'),
    more,
  }),
  z.strictObject({
    type: z.literal('link').describe('Follows rel="next" in the Link header, until a page has none.'),
  }),
])

const incremental = z.strictObject({
  field: field.describe('The number or time in a record that rises when it changes. Dots reach inside.'),
  param: parameter.describe('The query parameter that takes the highest value so far.'),
  fullEvery: interval
    .optional()
    .describe('How often to read everything, which finds deletes. Without it, only a snapshot does.'),
})

export const httpSourceSettings = z.strictObject({
  type: z.literal('http'),
  url: urlWithoutLogin('https://example.com/api/orders').describe(
    'The list to GET. Only its origin is ever printed.',
  ),
  headers: httpHeaders()
    .optional()
    .describe('Headers for every request, such as Authorization. Their values are never printed.'),
  to: z.string().optional().describe('The stream to write. The default is the name of the source.'),
  every: interval.prefault('1m').describe('The time from the end of one read to the start of the next.'),
  timeout: interval.prefault('30s').describe('The longest that one page may take.'),
  format: z
    .enum(['json', 'ndjson'])
    .optional()
    .describe(
      'One JSON value, or a record on each line. The default is json, unless Content-Type says NDJSON.',
    ),
  records: field
    .optional()
    .describe('The field of the body that holds the array of records, if the body is not that array.'),
  bodySize: byteSize
    .refine((bytes) => bytes > 0 && bytes <= 256 * 2 ** 20, {
      error: 'expected a size above 0 and up to 256MiB',
    })
    .prefault('32MiB')
    .describe('The largest page, once it is unpacked.'),
  paging: paging.optional().describe('How to get from one page to the next. Without it, there is one page.'),
  pagesMax: z.int().min(1).default(100_000).describe('The most pages of one read. A longer one fails.'),
  incremental: incremental.optional().describe('Asks only for the records that have changed.'),
  ignore: z
    .array(field)
    .default([])
    .describe('Fields whose change alone is no update, such as the time of the request. Dots reach inside.'),
  onEmpty: z
    .enum(['delete', 'keep'])
    .default('delete')
    .describe('When the list is suddenly empty: delete if the next poll agrees, or keep until a snapshot.'),
})

export type HttpSourceSettings = z.output<typeof httpSourceSettings>
export type Paging = z.output<typeof paging>
