import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fuzzing } from '../model/testing/fuzz.ts'
import { conceal } from './conceal.ts'
import { endpointOf } from './endpoint.ts'
import { expandVariables } from './environment.ts'
import { parseLinks } from './http/link.ts'
import { retryAfterMs } from './http/retry-after.ts'
import { optionsOf } from './mysql/options.ts'
import { mysqlConnection } from './mysql/settings.ts'
import { SMTP, smtpConnection } from './smtp/settings.ts'
import { soup } from './testing/damage.ts'

test('a Link header reads back, and any other text gives links or none', () => {
  const noise = soup('<', '>', ';', ',', '=', '"', '\\', ' ', 'rel', 'next', 'anchor')
  const link = fc.record({ target: soup('/', ',', ';', '"', 'a'), anchor: noise })
  const property = fc.property(fc.array(link, { maxLength: 3 }), noise, (links, other) => {
    const header = links.map(
      ({ target, anchor }) => `<${target}> ; anchor=${JSON.stringify(anchor)};REL=Next`,
    )
    expect(parseLinks(header.join(', '))).toEqual(links.map((each) => ({ ...each, relations: ['next'] })))
    for (const { target } of parseLinks(other) ?? []) expect(other).toContain(`<${target}>`)
  })
  fc.assert(property, fuzzing(200))
})

test('Retry-After gives a number or nothing', () => {
  const header = soup('1', '99999', '.', '-', ' ', ':', ',', 'e', 'Nov', 'Sun', 'GMT', '08:49:37', '1994')
  fc.assert(
    fc.property(header, (text) => void expect(retryAfterMs(text, 0)).not.toBeNaN()),
    fuzzing(200),
  )
})

test('a URL that passes the check can be used, and one that fails is not quoted', () => {
  const part = soup('hunter2', ':', '@', '/', '%', '%41', '%ff', '?', '#', '[', ']', 'é', ' ', '.', '1').map(
    (text) => text.slice(0, 9),
  )
  const rest = fc
    .tuple(part, part)
    .chain(([a, b]) => fc.constantFrom(a + b, `u:${a}@h/${b}`, `u:p@h/${b}`, `u:${a}@h`))
  const property = fc.property(rest, (text) => {
    const mysql = mysqlConnection.safeParse({ type: 'mysql', url: `mysql://${text}` })
    if (mysql.success) expect(optionsOf(mysql.data.url, '.').host).not.toBe('')
    const smtp = smtpConnection.safeParse({ type: 'smtp', url: `smtp://${text}` })
    if (smtp.success) expect(endpointOf(SMTP, smtp.data).host).not.toBe('')
    expect(`${mysql.error} ${smtp.error}`).not.toContain('hunter2')
  })
  fc.assert(property, fuzzing(200))
})

test("a variable's value goes in as it is, and can be hidden again", () => {
  const text = soup('$', '{', '}', '${', '$&', 'A', '"', '\\', '…', ' ')
  const property = fc.property(text, text, (around, tail) => {
    const value = `hunter2hunter2${tail}`
    const plain = around.replaceAll('${', '$$${')
    const expanded = expandVariables(
      `${plain} \${A}`,
      () => value,
      () => expect.unreachable(),
    )
    expect(expanded.value).toBe(`${around} ${value}`)
    expect(conceal(JSON.stringify(expanded.value), expanded.secrets)).not.toContain('hunter2')
  })
  fc.assert(property, fuzzing(200))
})
