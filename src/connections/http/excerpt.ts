import { conceal } from '../conceal.ts'

const EXCERPT_LENGTH_MAX = 300

/** Control characters, those that reorder text, and white space. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\s]+/gu

/**
 * A server's words, fit for a log: one short line. Servers echo what they were sent, so each secret gives way
 * to the name of its setting.
 */
export function excerpt(text: string, secrets: readonly (readonly [name: string, value: string])[]): string {
  const concealed = conceal(
    text,
    secrets.map(([name, value]) => ({ name, value, path: [] })),
  )
  const characters = [...concealed.replace(UNPRINTABLE, ' ').trim()]
  return (
    characters.slice(0, EXCERPT_LENGTH_MAX).join('') + (characters.length > EXCERPT_LENGTH_MAX ? '…' : '')
  )
}
