import { FORMATS, type Format } from '../../formats/options.ts'
import type { Upload } from '../../formats/upload.ts'
import { type Json, stringifyJson } from '../../model/json.ts'
import type { Call } from '../../runtime/operation.ts'
import { badInput, counted, cursorField, problemSchema, warningLines } from '../../runtime/operation-parts.ts'
import { declare, nameField, timeField } from '../operations/declaring.ts'
import { SERVICES, timestampOf, topicMessage } from '../topics.ts'

const STDIN = '-'
const REJECTED_SHOWN_MAX = 20
const STATES = ['RAW', 'CLEANED', 'raw', 'cleaned'] as const

const importAudience = declare.action({
  summary: 'Enter people into a journey from CSV, TSV, JSON or NDJSON',
  command: { usage: 'journey import <name> <files...>', options: ['source', 'format'] },
  route: {
    method: 'POST',
    path: '/v1/journeys/{name}/imports',
    query: ['source', 'format'],
    body: 'records',
  },
  input: (z) =>
    z.strictObject({
      name: nameField(z),
      files: z.array(z.string()).optional().describe('The files, which may be gzipped. - is standard input.'),
      records: z.array(z.unknown()).readonly().optional().describe('The records, in place of files.'),
      source: z.string().optional().describe('The entry source, if the journey has several.'),
      format: z.enum(FORMATS).optional().describe('The format, if it is not detected.'),
    }),
  output: (z) =>
    z.object({
      accepted: z.int().describe('These go on to the journey, which then looks for duplicates.'),
      skipped: z.int().optional().describe("Present if the entry's where left some out."),
      rejected: z
        .array(z.object({ file: z.string().optional(), line: z.int(), reason: z.string() }))
        .describe('The first thousand. All of them go to the replay queue.'),
      rejectedCount: z.int().optional().describe('Present if more were rejected than are listed.'),
      batches: z.array(z.string()).describe('The id of each file in the archive.'),
      warnings: z.array(problemSchema(z)).optional(),
    }),
  writers: () => [SERVICES.control],
  async run({ journeys }, input, call) {
    const { importUploads } = await import('./importing.ts')
    const { forecast, batches, warnings } = await importUploads(journeys, input, uploadsOf(input, call), call)
    const { accepted, skipped, rejected, rejectedCount } = forecast
    return {
      accepted,
      ...(skipped > 0 && { skipped }),
      rejected,
      ...(rejectedCount > rejected.length && { rejectedCount }),
      batches,
      ...(warnings.length > 0 && { warnings }),
    }
  },
  print({ accepted, skipped, rejected, rejectedCount = rejected.length }) {
    const parts = [
      `Accepted ${counted(accepted, 'record')}`,
      skipped && `skipped ${counted(skipped, 'record')} by the entry's where`,
      rejectedCount && `rejected ${counted(rejectedCount, 'record')}`,
    ]
    return [`${parts.filter(Boolean).join(', ')}.`]
  },
  remarks: ({ rejected, warnings = [] }) => [
    ...warnings.flatMap(warningLines),
    ...rejected
      .slice(0, REJECTED_SHOWN_MAX)
      .map(({ file = 'stdin', line, reason }) => `${file}:${line} rejected: ${reason}`),
    ...(rejected.length > 0
      ? ['Every rejected record is kept. `millrace errors` lists it once the import has come to it.']
      : []),
  ],
  rejects: ({ rejected }) => rejected.length > 0,
})

const audienceImports = declare.listing({
  summary: "List a journey's imports, and how far each has come",
  command: { usage: 'journey imports <name>', options: ['source'] },
  route: { method: 'GET', path: '/v1/journeys/{name}/imports', query: ['source', 'cursor'] },
  plural: 'imports',
  none: 'The archive has no such imports.',
  input: (z) =>
    z.strictObject({
      name: nameField(z),
      source: z.string().optional().describe('Only those of this entry source.'),
      cursor: cursorField(z),
    }),
  output: (z) =>
    z.object({
      id: z.string(),
      source: z.string(),
      type: z.enum(['FLAT_FILE', 'REST']),
      file: z.string().optional(),
      time: timeField(z),
      status: z
        .enum(['imported', 'cleaned', 'mapped'])
        .describe('The step that all its records have passed.'),
      records: z.int(),
      accepted: z.int(),
      skipped: z.int().describe("Left out by the entry's where."),
      rejected: z.int(),
    }),
  writers: () => [SERVICES.imports],
  page: async ({ journeys }, input, limit) =>
    (await import('./browsing.ts')).batchPage(journeys, input, limit),
  print: ({ id, time, source, type, file = type, status, records, accepted, skipped, rejected }) => [
    `${id}  ${time}  ${source}  ${file}  ${status}`,
    `  ${counted(records, 'record')}: ${accepted} accepted, ${skipped} skipped, ${rejected} rejected`,
  ],
})

const audienceArchive = declare.listing({
  summary: "Print the records in a journey's archive, masked",
  command: { usage: 'journey archive <name>', options: ['source', 'batch', 'state'] },
  route: {
    method: 'GET',
    path: '/v1/journeys/{name}/archive',
    query: ['source', 'batch', 'state', 'cursor'],
  },
  plural: 'records',
  none: 'The archive has no such records.',
  input: (z) =>
    z.strictObject({
      name: nameField(z),
      source: z.string().optional().describe('Only those of this entry source.'),
      batch: z.string().optional().describe('Only those of this import.'),
      state: z.enum(STATES).optional().describe('RAW, the default, is as they arrived.'),
      cursor: cursorField(z),
    }),
  output: (z) =>
    z.object({
      batch: z.string(),
      source: z.string(),
      file: z.string().optional(),
      line: z.int(),
      record: z.custom<Json>().describe('An object, or the text of what could not be read.'),
    }),
  writers: () => [SERVICES.imports],
  page: async ({ journeys }, input, limit) =>
    (await import('./browsing.ts')).recordPage(journeys, { ...input, state: stateOf(input.state) }, limit),
})

const fetchAudience = declare.action({
  summary: "Send a source's archived records through mapping again",
  command: { usage: 'journey fetch <name>', options: ['source', 'state', 'count'] },
  route: { method: 'POST', path: '/v1/journeys/{name}/fetch', query: ['source', 'state', 'count'] },
  input: (z) =>
    z.strictObject({
      name: nameField(z),
      source: z.string().optional().describe('The entry source, if the journey has several.'),
      state: z.enum(STATES).optional().describe('RAW, the default, also rejects the unreadable ones again.'),
      count: z.int().min(1).optional().describe('Only this many, from the oldest on.'),
    }),
  output: (z) =>
    z.object({ source: z.string(), state: z.enum(['RAW', 'CLEANED']), count: z.int().optional() }),
  writers: () => [SERVICES.control],
  async run({ journeys }, { name, source: asked, state: given, count }, { signal, warn }) {
    const { openTaker } = await import('./taker.ts')
    const { source } = openTaker((await journeys.roster()).require(name), asked)
    const [state, timestamp] = [stateOf(given), timestampOf(journeys.runtime.clock.nowMs())]
    const payload = { entrySourceId: source, journeyId: name, state, numberRecords: count, timestamp }
    await journeys.write([topicMessage('RAW_DATA_FETCH', source, payload)])
    for (const behind of await journeys.settle([SERVICES.imports], signal)) warn(behind)
    return { source, state, ...(count !== undefined && { count }) }
  },
  print: ({ source, state, count }) => [
    `Fetching ${count === undefined ? 'all' : `up to ${count}`} ${state} records of "${source}".`,
  ],
})

export const importOperations = { importAudience, audienceImports, audienceArchive, fetchAudience }

function stateOf(state: string | undefined): 'RAW' | 'CLEANED' {
  return state?.toUpperCase() === 'CLEANED' ? 'CLEANED' : 'RAW'
}

interface Given {
  readonly files?: readonly string[] | undefined
  readonly records?: readonly unknown[] | undefined
  readonly format?: Format | undefined
}

function uploadsOf({ files, records, format }: Given, { body }: Call): Upload[] {
  if (files && records) throw badInput('both files and records are given.', 'Import them in two calls.')
  if (records) return [{ format: 'ndjson', content: Buffer.from(records.map(stringifyJson).join('\n')) }]
  const twice = files?.find((path, index) => files.indexOf(path) !== index)
  if (twice !== undefined) throw badInput(`${twice} is named twice.`, 'Give each file once.')
  return (files ?? [STDIN]).map((path) => {
    if (path !== STDIN) return { name: path, format, content: { path } }
    if (!body) throw badInput('there is nothing to import.', 'Give "records", or the paths of "files".')
    return { ...body, format }
  })
}
