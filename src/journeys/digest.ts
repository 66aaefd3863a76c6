import { hash } from 'node:crypto'

/** Stands for any text in a key, without showing it. */
export function digestOf(text: string): string {
  return hash('sha256', text).slice(0, 24)
}
