import { z } from 'zod'
import { byteSize, duration } from '../model/units.ts'
import { cachesSettings } from './caches/settings.ts'
import { stepFields } from './steps/settings.ts'

const MIB = 2 ** 20

export const PAYLOAD_FORMS = ['json', 'jsonWithSchema', 'string'] as const

const processor = z.strictObject({
  from: z.string().describe('The stream or view to read.'),
  to: z
    .union([z.string(), z.array(z.string()).min(1)], { error: 'expected a stream, or a list of streams' })
    .describe(
      'The stream to write. Of several, a script chooses with "stream", and the first is the default.',
    ),
  ...stepFields,
  script: z
    .string()
    .min(1)
    .optional()
    .describe('A JavaScript or TypeScript module, which runs after the steps.'),
  caches: cachesSettings,
  timeout: duration
    .refine((ms) => ms > 0 && ms <= 3_600_000, { error: 'expected a duration above 0 and up to 1h' })
    .prefault('5s')
    .describe('How long the script may compute for one message.'),
  memory: byteSize
    .refine((bytes) => bytes >= 16 * MIB && bytes <= 1024 * MIB, { error: 'expected from 16MiB to 1GiB' })
    .prefault('128MiB')
    .describe('The memory of the sandbox.'),
  outputSize: byteSize
    .refine((bytes) => bytes > 0 && bytes <= 128 * MIB, { error: 'expected a size above 0 and up to 128MiB' })
    .optional()
    .describe('The most that the script may return for one message. The default is limits.documentSize.'),
  onError: z
    .enum(['queue', 'stop'])
    .default('queue')
    .describe('Whether a message that fails goes to the replay queue, or stops the processor.'),
  deadLetters: z
    .string()
    .optional()
    .describe('A stream that takes the messages that fail, unchanged, in place of the replay queue.'),
  mia: z
    .strictObject({
      payload: z.enum(PAYLOAD_FORMS).default('json').describe("Mia's payloadSerdeStrategy.deserialize."),
    })
    .optional()
    .describe("Calls the script as Mia-Platform's Stream Processor does, with keys as text."),
})

export const processorsSettings = z
  .record(z.string(), processor)
  .prefault({})
  .describe('Steps and scripts that validate, filter, reshape and enrich a stream.')

export type ProcessorSettings = z.output<typeof processor>
