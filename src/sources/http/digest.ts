import { createHash } from 'node:crypto'

/** Stands for a text that is long or secret, where only its identity matters. */
export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32)
}
