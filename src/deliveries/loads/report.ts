import { counted } from '../../runtime/operation-parts.ts'
import type { Counts } from '../counts.ts'

export const LOAD_STATES = ['queued', 'running', 'done', 'cancelled'] as const

/** A load as users see it. Times are ISO. */
export interface LoadReport {
  readonly id: string
  readonly delivery: string
  readonly state: (typeof LOAD_STATES)[number]
  readonly requested: string
  readonly from?: string | undefined
  readonly to?: string | undefined
  /** How much of the stream's history it has read, from 0 to 1. */
  readonly progress: number
  readonly counts: Counts
}

export function loadLines({ id, delivery, state, from, to, progress, counts }: LoadReport): string[] {
  const window = [from && `from ${from}`, to && `to ${to}`].filter(Boolean).join(' ') || 'all history'
  const { processed, delivered, excluded, errors } = counts
  const outcomes = `${delivered} delivered, ${excluded} excluded, ${counted(errors, 'error')}`
  return [
    [id, delivery, state, `${Math.floor(100 * progress)}%`, window].join('  '),
    ...(state === 'queued' && processed === 0 ? [] : [`  ${counted(processed, 'record')}: ${outcomes}`]),
  ]
}
