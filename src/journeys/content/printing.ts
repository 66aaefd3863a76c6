// What the two ways of rendering a template have in common.

import type { Occasion } from './content.ts'

const OUTPUT_LENGTH_MAX = 1_000_000
/** Tags and outputs in one template. */
export const MARKUPS_MAX = 2000
export const UNSUBSCRIBE_URL = 'unsubscribeUrl'

export type Format = 'text' | 'html'

/** What a template may read. */
export type Facts = Pick<Occasion, 'scope' | 'timeZone' | 'nowMs'>

/** Why a template gives no result: the rest of a sentence that begins with its name, and the fix. */
export class TemplateFault extends Error {}

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&#34;',
  "'": '&#39;',
}
const SPECIAL = /[&<>"']/

export function escapeHtml(text: string): string {
  return SPECIAL.test(text) ? text.replace(/[&<>"']/g, (special) => ENTITIES[special] as string) : text
}

export function checkLength(text: string): string {
  if (text.length <= OUTPUT_LENGTH_MAX) return text
  throw new TemplateFault(
    `gives over ${OUTPUT_LENGTH_MAX} characters. Print less, as with truncate or limit.`,
  )
}
