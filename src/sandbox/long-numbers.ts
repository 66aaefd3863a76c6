// V8 finds the numbers that need care, as QuickJS's regular expressions are slow. guest/json.ts does the rest.

import { numberFrom } from '../model/exact-number.ts'
import { MAY_ROUND } from '../model/json.ts'
import { stringEnd } from '../model/json-text.ts'

const NUMBER = /^-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/
const COLON = /\s*:/y
/** QuickJS takes quadratic time to read a bigint, and has none beyond a million bits. */
const BIGINT_DIGITS_MAX = 10_000

/** Every integer outside the safe range has 16 digits or more. */
export function mayHoldLongNumbers(text: string): boolean {
  return MAY_ROUND.test(text)
}

/**
 * Puts a string in the place of each long number: `mark`, then `n` for a bigint or `x` for an `ExactNumber`, then
 * the number. Gives undefined if there is none. Text that is not JSON stays so.
 */
export function markLongNumbers(text: string, mark: string): string | undefined {
  if (!MAY_ROUND.test(text)) return undefined
  const token = /"|-?\d[\d.eE+-]*/g
  let marked = ''
  let copied = 0
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') {
      token.lastIndex = stringEnd(text, match.index)
      continue
    }
    const kind = kindOf(match[0])
    COLON.lastIndex = token.lastIndex
    if (!kind || COLON.test(text)) continue
    marked += `${text.slice(copied, match.index)}"${mark}${kind}${match[0]}"`
    copied = token.lastIndex
  }
  return copied === 0 ? undefined : marked + text.slice(copied)
}

function kindOf(literal: string): 'n' | 'x' | undefined {
  const parts = MAY_ROUND.test(literal) && NUMBER.exec(literal)
  if (!parts) return undefined
  if (parts[1] || parts[2]) return typeof numberFrom(literal) === 'number' ? undefined : 'x'
  if (Number.isSafeInteger(Number(literal))) return undefined
  return literal.length > BIGINT_DIGITS_MAX ? 'x' : 'n'
}
