import fc from 'fast-check'
import { simpleParser } from 'mailparser'
import { expect, test } from 'vitest'
import type { Finding } from '../../model/problem.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { Refusal } from '../../streams/refusal.ts'
import { mailOf } from '../channels/smtp/mail.ts'
import { linksOf } from '../links/links.ts'
import { addressKey, emailAddressOf, mailboxOf, phoneNumberOf } from './address.ts'
import { Templates } from './template.ts'
import { trackClicks } from './tracking.ts'

const SEND = { touchPointId: 'welcome#hello', audienceId: 'ann', sendId: 'send-1' }
const LINKS = linksOf('https://m.example.com', 's'.repeat(32))

function madeOf(...pieces: string[]): fc.Arbitrary<string> {
  return fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 })
}

/** What is wrong with the template, or else what it gives. */
function rendered(source: string): Finding | Refusal | string {
  const findings: Finding[] = []
  const render = new Templates((finding) => findings.push(finding), undefined).text(['html'], source, {
    format: 'html',
  })
  const scope = { a: '<b>', n: 2, list: [{ a: '<b>' }, { n: 1 }], at: '2026-01-01' }
  try {
    return (
      findings[0] ?? render({ scope, shown: () => ({}), send: SEND, timeZone: 'UTC', nowMs: 0, links: LINKS })
    )
  } catch (error) {
    if (error instanceof Refusal) return error
    throw error
  }
}

test('any template is reported, refuses its person, or gives HTML in which values stay text', () => {
  const value = fc.constantFrom(
    'a',
    'n',
    'list',
    'list[0].a',
    'at',
    'none',
    '"x"',
    '(1..n)',
    'a.constructor',
    '[',
  )
  const filter = fc.constantFrom(
    ...'|| json|| date: a|| default: a|| map: "a"|| join: a|| escape|| strip|| append: a|| newline_to_br|| first|| times: n|| slice: n|| strip: a|| where: "a"|| url_decode'
      .split('|')
      .map((name) => name && `|${name}`),
  )
  const expression = fc.tuple(value, filter, filter).map((parts) => parts.join(' '))
  const { template } = fc.letrec<{ template: string; piece: string }>((tie) => ({
    template: fc.array(tie('piece'), { maxLength: 3 }).map((pieces) => pieces.join('')),
    piece: fc.oneof(
      { maxDepth: 3 },
      expression.map((text) => `{{ ${text} }}`),
      fc
        .tuple(fc.constantFrom('echo', 'cycle', 'assign a ='), expression)
        .map((parts) => `{% ${parts.join(' ')} %}`),
      fc
        .tuple(fc.constantFrom('if ', 'unless ', 'for a in ', 'capture '), value, tie('template'))
        .map(([tag, operand, body]) => `{% ${tag}${operand} %}${body}{% end${tag.split(' ')[0]} %}`),
      fc.constantFrom('x', '{{', '{%', '%}', '{% else %}', '{% break %}', '{% raw %}'),
    ),
  }))
  let given = 0
  const property = fc.property(template, (source) => {
    const result = rendered(source)
    if (typeof result !== 'string') return
    given++
    expect(result).not.toContain('<b')
  })
  fc.assert(property, fuzzing(300))
  expect(given).toBeGreaterThan(30)
})

test.each([
  ['{% if a %}'.repeat(50) + '{% endif %}'.repeat(50), '{% if a %}'.repeat(1900), '50 levels'],
  [`{% if ${'a['.repeat(50)}0${']'.repeat(50)} %}{% endif %}`, `{{ ${'a['.repeat(50_000)} }}`, '50 levels'],
  ['{{ a | size }}'.repeat(2000), '{{ a }}'.repeat(2001), '2000 tags'],
  ['{% liquid\nif a\nendif %}', `{% liquid\n${'if a\n'.repeat(1900)}%}`, '50 levels'],
  [
    '{% if a %}{% elsif a[0] %}{% endif %}',
    `{% if a %}{% elsif ${'a['.repeat(50_000)} %}{% endif %}`,
    '50 levels',
  ],
])('a template past a limit is reported (%#)', (within, past, limit) => {
  expect(rendered(within)).not.toHaveProperty('code')
  expect(rendered(past)).toMatchObject({ cause: expect.stringContaining(limit), fix: 'Simplify it.' })
})

test('a mail parser finds the one sender and the one recipient that were accepted', async () => {
  const name = madeOf(...'aé ,;:"\\<>()@\r\n', '=?utf-8?B?QQ==?=', 'x@evil.example')
  const local = fc.oneof(madeOf(..."ab.+'=?/{"), madeOf(...'a ,"<>@\n'))
  const property = fc.asyncProperty(name, local, async (written, user) => {
    const from = mailboxOf(`${written} <shop@example.com>`) as string
    const to = emailAddressOf(`a${user}@example.com`) ?? 'ann@example.com'
    const { envelope, raw } = await mailOf('id', { kind: 'email', from, to, subject: 'Hi', text: 'Hi' }, 0)
    const parsed = await simpleParser(raw)
    expect(envelope).toEqual({ from: 'shop@example.com', to })
    expect(parsed.from?.value.map(({ address }) => address)).toEqual(['shop@example.com'])
    expect(parsed.to).toMatchObject({ value: [{ address: to }] })
  })
  await fc.assert(property, fuzzing(60))
})

test('a number is suppressed under the key of what it is sent to', () => {
  const property = fc.property(madeOf(...'0449 ().-+x', '(0)', '+44', '00', '7946'), (text) => {
    const number = phoneNumberOf(text)
    expect(addressKey('sms', number ?? text)).toBe(addressKey('sms', text))
  })
  fc.assert(property, fuzzing(500))
})

test('in any HTML, only links to the named hosts are tracked', () => {
  const url = madeOf(
    'shop.example',
    'evil.example',
    ...'./@\\#?: "\'>',
    '&#46;',
    '&#x40;',
    '&amp;',
    '&#999999;',
  )
  const link = fc
    .tuple(fc.constantFrom('"', "'", ''), fc.constantFrom('', 'shop.example'), url)
    .map(([quote, host, rest]) => `<a href=${quote}https://${host}${rest}${quote}>`)
  const html = fc
    .array(fc.oneof(link, madeOf('<a ', '<!--', '-->', 'href', ...'="\'> ')))
    .map((parts) => parts.join(''))
  let tracked = 0
  const property = fc.property(html, (text) => {
    const result = trackClicks(text, ['shop.example'], LINKS, SEND, 'https://m.example.com/l/u/')
    const tokens = [...result.matchAll(/\/l\/c\/([\w-]+)/g)]
    if (tokens.length === 0) expect(result).toBe(text)
    tracked += tokens.length
    for (const [, token = ''] of tokens)
      expect(new URL(LINKS.read('click', token)?.target ?? '').hostname).toMatch(/(^|\.)shop\.example$/)
  })
  fc.assert(property, fuzzing(200))
  expect(tracked).toBeGreaterThan(10)
})
