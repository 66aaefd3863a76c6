import fc from 'fast-check'

/** A valid text after up to four slips. Each cuts a little out, and puts one of `pieces` or nothing there. */
export function mutated(valid: fc.Arbitrary<string>, pieces: readonly string[]): fc.Arbitrary<string> {
  const slip = fc.tuple(fc.noBias(fc.nat()), fc.nat(3), fc.constantFrom('', ...pieces))
  return fc.tuple(valid, fc.array(slip, { maxLength: 4 })).map(([whole, slips]) =>
    slips.reduce((text, [place, length, piece]) => {
      const at = place % (text.length + 1)
      return text.slice(0, at) + piece + text.slice(at + length)
    }, whole),
  )
}

export const JSON_PIECES = [
  ...'{}[]",:\\ \n\r\t0-.eu',
  'null',
  '"a":',
  '\\u0061',
  '1e400',
  '9007199254740993',
]

/** What `read` gives, or undefined if it throws: for an oracle. */
export function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}
