import { conceal } from '../conceal.ts'

const EXCERPT_LENGTH_MAX = 300

/** Control characters, those that reorder text, and white space. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\s]+/gu

/** A part of a setting that could be a token by itself, such as what follows `Bearer` or `?key=`. */
const TOKEN = /[^\s/?&=]{8,}/g

export type NamedSecret = readonly [name: string, value: string]

/** All that may be secret in a request to this URL, with these other settings. */
export function requestSecrets(
  { pathname, search }: URL,
  others: Readonly<Record<string, string>>,
): NamedSecret[] {
  const whole: NamedSecret[] = [
    ['url', pathname.slice(1)],
    ['url', search.slice(1)],
    ...Object.entries(others),
  ]
  return whole.flatMap(([name, value]) =>
    [value, ...(value.match(TOKEN) ?? [])].map((part): NamedSecret => [name, part]),
  )
}

/**
 * A server's words, fit for a log: one short line. Servers echo what they were sent, so each secret gives way
 * to the name of its setting.
 */
export function excerpt(text: string, secrets: readonly NamedSecret[]): string {
  const concealed = conceal(
    text,
    secrets.map(([name, value]) => ({ name, value })),
  )
  const characters = [...concealed.replace(UNPRINTABLE, ' ').trim()]
  return (
    characters.slice(0, EXCERPT_LENGTH_MAX).join('') + (characters.length > EXCERPT_LENGTH_MAX ? '…' : '')
  )
}
