// What `why` gives. This is loaded with the operation's declaration, so it imports nothing heavy.

import type { ZodType } from 'zod'
import type { Json, JsonObject } from '../../../model/json.ts'
import type { Zod } from '../../../runtime/operation.ts'
import { objectSchema } from '../../../runtime/operation-parts.ts'

const REASON_CODES = [
  'rule',
  'where',
  'deleted-flag',
  'deleted',
  'never-seen',
  'absent',
  'older-variation',
  'queued',
  'unusable',
  'unread',
  'cut',
  'no-link',
  'no-parent',
  'other-head',
  'too-large',
  'not-emitted',
] as const

export interface MessagePosition {
  readonly partition?: number | undefined
  readonly offset: number
  readonly time: string
}

export interface Cited {
  readonly stream: string
  readonly key: JsonObject
  /** Null if the stream no longer has the message, or never had one. Undefined if the streams were not read. */
  position?: MessagePosition | null | undefined
}

export interface Reason {
  readonly code: (typeof REASON_CODES)[number]
  readonly about: Cited
  readonly text: string
  readonly rule?: string | undefined
  readonly values?: readonly { readonly field: string; readonly value?: Json | undefined }[] | undefined
}

export interface Branch {
  readonly field: string
  readonly stream: string
  readonly matched: number
  readonly kept: number
  readonly aggregated: boolean
  readonly records: readonly Tree[]
}

export interface Tree {
  readonly record: Cited
  readonly through?: Cited | undefined
  readonly joins: readonly Branch[]
}

/** One of the joins that could have a record. */
export interface Place {
  readonly path: string
  readonly included: boolean
  readonly reasons: readonly Reason[]
}

export interface Answer {
  readonly view: string
  readonly definition: 'present' | 'old'
  readonly key: JsonObject
  readonly exists: boolean
  readonly reasons: readonly Reason[]
  readonly tree?: Tree | undefined
  readonly nearMisses: readonly Reason[]
  readonly named?:
    | { readonly record: Cited; readonly places: readonly Place[]; readonly reasons: readonly Reason[] }
    | undefined
}

export function answerSchema(z: Zod): ZodType<Answer> {
  const position = z.object({ partition: z.int().optional(), offset: z.int(), time: z.string() })
  const cited = z.object({
    stream: z.string(),
    key: objectSchema(z),
    position: position
      .nullable()
      .optional()
      .describe('Of the message that made the record what it is. Null if the stream does not have it.'),
  })
  const value = z.object({ field: z.string(), value: z.custom<Json>().optional() })
  const reasons = z.array(
    z.object({
      code: z.enum(REASON_CODES),
      about: cited,
      text: z.string(),
      rule: z.string().optional().describe('The part of the rule that fails.'),
      values: z.array(value).optional().describe('What it reads. A missing field has no value.'),
    }),
  )
  const branch = z.object({
    field: z.string(),
    stream: z.string(),
    matched: z.int().describe('How many records pass its rules.'),
    kept: z.int().describe('How many of those its limit keeps.'),
    aggregated: z.boolean(),
    records: z.array(z.custom<Tree>().meta({ type: 'object' })).describe('The first few, each like `tree`.'),
  })
  const place = z.object({ path: z.string().describe('Empty for the HEAD.'), included: z.boolean(), reasons })
  return z.object({
    view: z.string(),
    definition: z
      .enum(['present', 'old'])
      .describe('The one that readers see: `old` until a rebuild takes over.'),
    key: objectSchema(z),
    exists: z.boolean().describe('Whether readers get a document.'),
    reasons: reasons.describe('Why there is no document, or why it is not the latest.'),
    tree: z.object({ record: cited, through: cited.optional(), joins: z.array(branch) }).optional(),
    nearMisses: reasons,
    named: z
      .object({
        record: cited,
        places: z.array(place).describe('Each join that reads its stream.'),
        reasons: reasons.describe('What became of the record itself, and of its latest messages.'),
      })
      .optional(),
  })
}
