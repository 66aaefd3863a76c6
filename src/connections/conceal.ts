import type { Secret } from './environment.ts'

/** Messages cut long values short, so this much of a value's beginning counts as the value. */
const TELLING_LENGTH = 12

const WORD_CHARACTER = /[\p{L}\p{N}]/u

/** The text with `${NAME}` wherever it quotes the value of one of these variables. */
export function conceal(text: string, secrets: readonly Pick<Secret, 'name' | 'value'>[]): string {
  if (secrets.length === 0) return text
  // A variable is listed once for each use. Of those with one value, the first names it.
  const spellings = [...new Map(secrets.toReversed().map((secret) => [secret.value, secret])).values()]
    .reverse()
    .flatMap(({ name, value }) =>
      [value, JSON.stringify(value).slice(1, -1)].map((spelt) => ({ name, spelt })),
    )
    .filter(({ spelt }) => spelt !== '')
  let concealed = ''
  for (let at = 0; at < text.length; ) {
    let longest = { length: 0, name: '' }
    for (const { name, spelt } of spellings) {
      const length = quotedLength(text, at, spelt)
      if (length > longest.length) longest = { length, name }
    }
    concealed += longest.length > 0 ? `\${${longest.name}}` : text.charAt(at)
    at += longest.length || 1
  }
  return concealed
}

/** Undoes `conceal`, where that met whole values. */
export function reveal(text: string, secrets: readonly Secret[]): string {
  return text.replace(
    /\$\{(\w+)\}/g,
    (whole, name) => secrets.find((each) => each.name === name)?.value ?? whole,
  )
}

/** How much of the value stands at this place. A short value counts only as a word of its own. */
function quotedLength(text: string, at: number, value: string): number {
  let length = 0
  while (length < value.length && text[at + length] === value[length]) length++
  if (length >= TELLING_LENGTH || text[at + length] === '…') return length
  const standsAlone = !WORD_CHARACTER.test(text.charAt(at - 1) + text.charAt(at + length))
  return length === value.length && standsAlone ? length : 0
}
