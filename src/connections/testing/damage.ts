import fc from 'fast-check'

const telling = fc.constantFrom(0, 1, 2, 0x7f, 0x80, 0xfb, 0xfc, 0xfe, 0xff)
const edit = fc.record({
  at: fc.noBias(fc.nat()),
  removed: fc.constantFrom<number | 'as many'>('as many', 'as many', 'as many', 0, 3, 2 ** 30),
  bytes: fc.array(fc.oneof(telling, fc.nat(255)), { maxLength: 4 }),
})

/** A function that overwrites, adds or removes a few bytes of a copy, or cuts it short. */
export const damage: fc.Arbitrary<(whole: Buffer) => Buffer> = fc
  .array(edit, { minLength: 1, maxLength: 3 })
  .map(
    (edits) => (whole) =>
      edits.reduce((buffer, { at, removed, bytes }) => {
        const start = at % (buffer.length + 1)
        const end = start + (removed === 'as many' ? bytes.length : removed)
        return Buffer.concat([buffer.subarray(0, start), Buffer.from(bytes), buffer.subarray(end)])
      }, whole),
  )

/** Texts that are made of these pieces, in any order. */
export function soup(...pieces: string[]): fc.Arbitrary<string> {
  return fc.string({ unit: fc.constantFrom(...pieces), maxLength: 16, size: 'max' })
}
