import type { ZodOptional, ZodType } from 'zod'
import { FORMATS, type Format } from '../formats/options.ts'
import type { Upload } from '../formats/upload.ts'
import type { Json } from '../model/json.ts'
import type { Problem } from '../model/problem.ts'
import { type Advance, type Call, Declarer, type Zod } from '../runtime/operation.ts'
import {
  badInput,
  counted,
  cursorField,
  objectSchema,
  problemSchema,
  warningLines,
} from '../runtime/operation-parts.ts'
import type { Runtime } from '../runtime/runtime.ts'
import type { Behind } from '../runtime/stage.ts'
import type { Progress, ReadMessage, Streams } from './streams.ts'
import { tail } from './tail/operation.ts'

const declare = new Declarer<{ readonly runtime: Runtime; readonly streams: Streams }>()

const STDIN = '-'
const REJECTED_SHOWN_MAX = 20

const send = declare.action({
  summary: 'Append NDJSON, JSON, CSV or TSV to a stream',
  command: { usage: 'send <stream> <files...>', options: ['as', 'format', 'replace', 'wait'] },
  route: {
    method: 'POST',
    path: '/v1/streams/{stream}',
    query: ['as', 'format', 'replace', 'wait'],
    body: 'records',
  },
  input: (z) =>
    z.strictObject({
      stream: z.string().describe('The stream to append to.'),
      files: z.array(z.string()).optional().describe('The files, which may be gzipped. - is standard input.'),
      records: z.array(z.unknown()).readonly().optional().describe('Rows, change events or messages.'),
      as: z.enum(['rows', 'changes']).optional().describe('What the records are, if their shape misleads.'),
      format: z.enum(FORMATS).optional().describe('The format, if it is not detected.'),
      replace: z
        .boolean()
        .optional()
        .describe('Also delete the keys that the records lack, unless one is rejected.'),
      wait: z.boolean().optional().describe('Wait until the views that read the stream have caught up.'),
    }),
  output: (z) =>
    z.object({
      accepted: z.int(),
      rejected: z
        .array(z.object({ file: z.string().optional(), line: z.int(), reason: z.string() }))
        .describe('The first thousand. All of them are in the replay queue.'),
      rejectedCount: z.int().optional().describe('Present if more were rejected than are listed.'),
      deleted: z.int().optional().describe('With replace: how many keys were deleted.'),
      ...noticeFields(z),
    }),
  async run({ runtime, streams }, { stream, files, records, as, format, replace, wait }, call) {
    if (files && records) throw badInput('both files and records are given.', 'Send them in two calls.')
    const { signal, advance } = call
    const behind: Behind[] = []
    const beforeFlush = async (): Promise<void> => {
      if (wait) behind.push(...(await runtime.catchUp(viewsFedBy(runtime, [stream]), signal)))
    }
    const options = {
      as,
      replace,
      signal,
      beforeFlush,
      onProgress: advance && ((at: Progress) => advance(advanceOf(at))),
    }
    const { accepted, rejected, rejectedCount, deleted, warnings } = records
      ? await streams.sendValues(stream, records, options)
      : await streams.send(stream, uploadsOf(files ?? [STDIN], format, call), options)
    return {
      accepted,
      rejected,
      ...(rejectedCount > rejected.length && { rejectedCount }),
      ...(deleted !== undefined && { deleted }),
      ...(warnings.length > 0 && { warnings }),
      ...(behind.length > 0 && { behind }),
    }
  },
  print({ accepted, rejected, rejectedCount = rejected.length, deleted }) {
    const parts = [
      `Accepted ${counted(accepted, 'record')}`,
      ...(rejectedCount > 0 ? [`rejected ${counted(rejectedCount, 'record')}`] : []),
      ...(deleted === undefined ? [] : [`deleted ${counted(deleted, 'record')}`]),
    ]
    return [`${parts.join(', ')}.`]
  },
  remarks: ({ rejected, warnings = [], behind = [] }) => [
    ...noticeLines([...warnings, ...behind], rejected),
    ...(rejected.length > 0 ? ['Every rejected record is kept. List them with `millrace errors`.'] : []),
  ],
  rejects: ({ rejected }) => rejected.length > 0,
})

const transact = declare.action({
  summary: 'Append changes to several streams, all together or not at all',
  command: { usage: 'transact <file>', options: ['wait'] },
  route: { method: 'POST', path: '/v1/transactions', query: ['wait'], body: 'lines' },
  input: (z) =>
    z.strictObject({
      file: z.string().optional().describe('Lines of {"stream","key","payload"}. - is standard input.'),
      records: z.array(z.unknown()).readonly().optional().describe('Objects of {stream, key, payload}.'),
      wait: z.boolean().optional().describe('Wait until the views that read the streams have caught up.'),
    }),
  output: (z) =>
    z.object({
      accepted: z.int().describe('0 if any line is rejected.'),
      rejected: z
        .array(z.object({ file: z.string().optional(), line: z.int(), reason: z.string() }))
        .describe('The first thousand. If there is any, nothing was written.'),
      rejectedCount: z.int().optional().describe('Present if more were rejected than are listed.'),
      ...noticeFields(z),
    }),
  async run({ runtime, streams }, { file, records, wait }, call) {
    if (file !== undefined && records)
      throw badInput('both a file and records are given.', 'Give one of them.')
    const source = records ?? (uploadsOf([file ?? STDIN], 'json', call)[0] as Upload)
    const { accepted, rejected, rejectedCount, warnings, ...taken } = await streams.transact(
      source,
      call.signal,
    )
    const behind = wait ? await runtime.catchUp(viewsFedBy(runtime, taken.streams), call.signal) : []
    return {
      accepted,
      rejected: file === undefined || file === STDIN ? rejected : rejected.map((each) => ({ file, ...each })),
      ...(rejectedCount > rejected.length && { rejectedCount }),
      ...(warnings.length > 0 && { warnings }),
      ...(behind.length > 0 && { behind: [...behind] }),
    }
  },
  print: ({ accepted, rejected, rejectedCount = rejected.length }) => [
    rejectedCount > 0
      ? `Rejected ${counted(rejectedCount, 'record')}, so nothing was written.`
      : `Accepted ${counted(accepted, 'record')}.`,
  ],
  remarks: ({ rejected, warnings = [], behind = [] }) => noticeLines([...warnings, ...behind], rejected),
  rejects: ({ rejected }) => rejected.length > 0,
})

const read = declare.listing({
  summary: "Print a stream's messages from its start",
  command: { usage: 'read <stream>', options: ['follow', 'meta'] },
  route: { method: 'GET', path: '/v1/streams/{stream}', query: ['cursor', 'meta'] },
  plural: 'messages',
  input: (z) =>
    z.strictObject({
      stream: z.string().describe('The stream to read.'),
      follow: z.boolean().optional().describe('Wait for new messages at the end.'),
      meta: z.boolean().optional().describe("Add each message's headers, time and cursor."),
      cursor: cursorField(z),
    }),
  output: (z) =>
    z.object({
      key: objectSchema(z),
      payload: z.custom<Json>().describe('Null in a tombstone.'),
      headers: z.record(z.string(), z.string()).optional(),
      time: z.string().meta({ format: 'date-time' }).optional(),
      cursor: z.string().optional(),
    }),
  writers: ({ runtime }, { stream }) =>
    runtime.stages.filter(({ writes }) => writes.includes(stream)).map(({ name }) => name),
  async page({ streams }, { stream, cursor, meta }, limit) {
    const { messages, ...next } = await streams.page(stream, { cursor, limit })
    return { items: messages.map((message) => messageJson(message, meta)), ...next }
  },
  async *flow({ streams }, { stream, cursor, follow = false, meta }, signal) {
    for await (const messages of streams.follow(stream, { cursor, follow, signal })) {
      yield messages.map((message) => ({ json: messageJson(message, meta), cursor: message.cursor }))
    }
  },
})

export const streamOperations = { send, transact, read, tail }

function uploadsOf(files: readonly string[], format: Format | undefined, { body }: Call): Upload[] {
  if (files.indexOf(STDIN) !== files.lastIndexOf(STDIN)) {
    throw badInput('standard input is named twice.', 'It can be read only once: give one "-".')
  }
  return files.map((path) => {
    if (path !== STDIN) return { name: path, format, content: { path } }
    if (!body) throw badInput('there is nothing to send.', 'Give "records", or the path of a file.')
    return { ...body, format }
  })
}

function viewsFedBy(runtime: Runtime, streams: readonly string[]): string[] {
  const stages = new Set(streams.flatMap((stream) => runtime.fedBy(stream)))
  return [...stages].flatMap(({ name, kind }) => (kind === 'view' ? [name] : []))
}

function noticeFields(z: Zod): {
  warnings: ZodOptional<ZodType<Problem[]>>
  behind: ZodOptional<ZodType<Behind[]>>
} {
  return {
    warnings: z.array(problemSchema(z)).optional(),
    behind: z
      .array(z.intersection(problemSchema(z), z.object({ stage: z.string() })))
      .optional()
      .describe('Present if some views could not be waited for, such as paused ones.'),
  }
}

function noticeLines(
  problems: readonly Problem[],
  rejected: readonly { file?: string | undefined; line: number; reason: string }[],
): string[] {
  return [
    ...problems.flatMap(warningLines),
    ...rejected
      .slice(0, REJECTED_SHOWN_MAX)
      .map(({ file = 'stdin', line, reason }) => `${file}:${line} rejected: ${reason}`),
  ]
}

function advanceOf({ bytesRead, bytesTotal, accepted, rejected }: Progress): Advance {
  return {
    fraction: bytesTotal ? bytesRead / bytesTotal : undefined,
    text: counted(accepted + rejected, 'record'),
  }
}

function messageJson({ key, payload, headers = {}, timeMs, cursor }: ReadMessage, meta = false): string {
  const details = meta ? `,${JSON.stringify({ headers, time: new Date(timeMs), cursor }).slice(1, -1)}` : ''
  return `{"key":${key},"payload":${payload}${details}}`
}
