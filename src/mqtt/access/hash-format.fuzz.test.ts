import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { parseHash } from './hash-format.ts'
import { Passwords } from './passwords.ts'

const KEY = `${'A'.repeat(86)}==`
const HASHES = [
  `scrypt.1.1.1.${'A'.repeat(22)}.${'A'.repeat(43)}`,
  `$7$1$${'A'.repeat(16)}$${KEY}`,
  `$6$${'A'.repeat(16)}$${KEY}`,
]

test('a changed hash is refused, or is one against which a password can be checked', async () => {
  let checked = 0
  const character = fc.constantFrom('', ...'0129A$.=-+\n')
  const property = fc.asyncProperty(
    fc.constantFrom(...HASHES),
    fc.nat(30),
    fc.nat(1),
    character,
    async (hash, at, cut, added) => {
      const text = hash.slice(0, at) + added + hash.slice(at + cut)
      const parsed = parseHash(text)
      // A high cost is sound, but slow.
      if (!parsed || (parsed.scheme === 'scrypt' && parsed.costLog2 > 9)) return
      expect(await new Passwords([['u', text]]).verify('u', 'password')).toBe('wrong')
      checked++
    },
  )
  await fc.assert(property, fuzzing(300))
  expect(checked).toBeGreaterThan(30)
})
