// The replies' types follow from the server's declarations, so that the two cannot drift apart.

import type { z } from 'zod'
import type { OPERATIONS } from '../../src/project/features.ts'

type Operations = typeof OPERATIONS

/** What an operation answers. For a list, one item. */
export type Output<Name extends keyof Operations> = z.output<ReturnType<Operations[Name]['output']>>

export type Page<Plural extends string, Item> = Readonly<Record<Plural, readonly Item[]>> & {
  readonly cursor: string | null
  readonly more: boolean
}

export type Status = Output<'status'>
export type StageStatus = Status['stages'][number]
export type Outline = Output<'describe'>
export type StageOutline = Outline['stages'][number]
export type StreamOutline = Outline['streams'][number]
