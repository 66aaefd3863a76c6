// The way back from the text that `decodeBatch` gives for what is no text.

import { isUtf8 } from 'node:buffer'

export const NO_KEY = 'null'
export const BYTES_MARK = 'base64:'

export type Field = string | Buffer

export function verbatimKey(key: string): Field | null {
  return key === NO_KEY ? null : verbatim(key)
}

/** Only what the decoder could have marked is taken for bytes. */
export function verbatim(text: string): Field {
  if (!text.startsWith(BYTES_MARK)) return text
  const digits = text.slice(BYTES_MARK.length)
  const bytes = Buffer.from(digits, 'base64')
  return !isUtf8(bytes) && bytes.toString('base64') === digits ? bytes : text
}
