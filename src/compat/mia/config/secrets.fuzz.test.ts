import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { MillraceError } from '../../../model/problem.ts'
import { fuzzing } from '../../../model/testing/fuzz.ts'
import { mutated } from '../../../model/testing/mutated.ts'
import { Secrets } from './secrets.ts'

test('a file of secrets gives a text, or a refusal that quotes no value', () => {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const secrets = new Secrets(join(folder, 'config.json'))
  const samples = fc.constantFrom('[a]\npass = "aHVudGVy"\n[b]\nuser=x\n', '{"pass": "aHVudGVy", "user": 1}')
  const text = mutated(samples, [...'[]{}="\',:#\n\r\0 ', 'pass='])
  fc.assert(
    fc.property(text, fc.constantFrom('base64' as const, null), (content, encoding) => {
      writeFileSync(join(folder, 's'), content)
      try {
        expect(secrets.read({ type: 'file', path: 's', key: 'pass', encoding })).toBeTypeOf('string')
      } catch (error) {
        if (!(error instanceof MillraceError)) throw error
        expect(error.message).not.toMatch(/aHVudGVy|hunter/)
      }
    }),
    fuzzing(200),
  )
})
