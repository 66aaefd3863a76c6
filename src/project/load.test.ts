import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { formatProblem, MillraceError } from '../model/problem.ts'
import { describeBlueprint } from './blueprint.ts'
import { type LoadedFile, loadFile, warningsOrThrow } from './load.ts'

function load(project: string | Uint8Array, dotenv?: string): Promise<LoadedFile> {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  writeFileSync(join(folder, 'millrace.yaml'), project)
  if (dotenv !== undefined) writeFileSync(join(folder, '.env'), dotenv)
  return loadFile(folder)
}

/** Each error or warning, from its line and column on. */
async function problemsOf(project: string | Uint8Array, dotenv?: string): Promise<string[]> {
  const problems = await load(project, dotenv).then(
    ({ warnings }) => warnings,
    (error) => (error instanceof MillraceError ? error.problems : Promise.reject(error)),
  )
  return problems.map((problem) => formatProblem(problem).replace(/\S*millrace\.yaml/g, ''))
}

async function sentencesOf(project: string, dotenv?: string): Promise<string> {
  return describeBlueprint((await load(project, dotenv)).blueprint).join('\n')
}

describe('the file', () => {
  const text = 'streams:\n  a: { key: café }\n'
  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le')

  test.each([
    ['a byte order mark', `\ufeff${text}`],
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['UTF-16LE', utf16],
    ['UTF-16BE', Buffer.from(utf16).swap16()],
    ['UTF-16 without a mark', utf16.subarray(2)],
    ['sections left empty', `${text}views:\nserver:\n`],
    ['a merged anchor', 'streams:\n  b: &base { key: café }\n  a: { <<: *base, variation: v }'],
  ])('may have %s', async (_, project) => {
    expect((await load(project)).blueprint.catalog.get('a').key).toEqual(['café'])
  })

  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`)

  test.each([
    ['nothing', '', /^:1:1 bad-project: the project is empty/],
    ['a list', '- a', /^:1:1 bad-project/],
    ['a tab', 'streams:\n\ta: {}', /^:2:1 bad-yaml: .*\n {2}Indent with spaces/],
    ['a repeated key', 'streams:\n  a: {}\n  a: {}', /^:3:3 duplicate-key: "a" is already set at :2:3/],
    ['two documents', 'streams: {}\n---\nviews: {}', /^:2:1 bad-yaml: the file holds more than one/],
    ['a tag', 'streams: !!set { a }', /^:1:10 bad-yaml/],
    ['an unquoted variable', `server: { token: \${TOKEN} }`, /quote a variable/],
    ['an alias of itself', 'streams: &a { b: *a }', /^:1:18 unknown-alias/],
    ['an alias bomb', ['a0: &a0 []', ...bomb].join('\n'), /too-large: .* values/],
    ['deep nesting', `a: ${'['.repeat(300)}${']'.repeat(300)}`, /too-large: .* levels/],
    ['nesting past the stack', `a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /^:1:204 too-large/],
    ['such nesting of lists', `${'- '.repeat(20_000)}a`, /too-large: .* levels/],
    ['such nesting of keys', `${'? '.repeat(20_000)}a`, /too-large: .* levels/],
    ['such nesting of mappings', `${'a: '.repeat(20_000)}a`, /too-large: .* levels/],
    ['such nesting in a second document', `a: 1\n---\n${'{a: '.repeat(20_000)}`, /too-large: .* levels/],
    ['too many bytes', '#'.repeat(2 ** 20 + 1), /larger than 1 MiB/],
    ['Latin-1', Buffer.from(text, 'latin1'), /Save it as UTF-8/],
  ])('is refused with %s', async (_, project, expected) => {
    expect((await problemsOf(project))[0]).toMatch(expected)
  })
})

describe('settings', () => {
  test('all problems come at once, in the order of the file', async () => {
    const project = `log: { type: kafak }
sreams: {}
server: { port: "80", tokn: x }
streams:
  a: { key: id, keyless: true }
  b: { retention: 30 }
views:
  one: { from: a, mode: read-delet, to: 5 }
  two: { from: a, too: c, where: { n: { $gtt: 1 } } }
  three: { graph: { nodes: [{}] } }
`
    expect(await problemsOf(project)).toEqual([
      ':1:14 bad-value: log.type: expected embedded or kafka.\n  Did you mean "kafka"?',
      ':2:1 unknown-key: "sreams" is not a known key.\n  Did you mean "streams"?',
      ':3:17 bad-value: server.port: expected a number, but found text.\n  Write digits, without quotes.',
      ':3:23 unknown-key: "tokn" is not a known key of server.\n  Did you mean "token"?',
      expect.stringMatching(/^:5:26 keyless-with-key/),
      expect.stringMatching(/^:6:19 bad-value: streams.b.retention: expected a duration/),
      expect.stringMatching(/^:8:25 bad-value: .*\n {2}Did you mean "read-delete"\?/),
      expect.stringMatching(/^:8:41 bad-value: views.one.to: expected text/),
      expect.stringMatching(/^:9:19 unknown-key: .*\n {2}Did you mean "to"\?/),
      expect.stringMatching(/^:9:41 unknown-operator/),
      expect.stringMatching(/^:10:29 missing-key: views.three.graph.nodes.0.id is missing/),
    ])
  })

  test.each([
    'views: [a]',
    'views: 5',
    'views: { a: }',
    'server: 12345678901234567890',
    'views: 12345678901234567890',
    'server: { token: a, auth: none }',
  ])('%s is refused', async (project) => {
    expect(await problemsOf(project)).toEqual([expect.stringMatching(/^:1:\d+ bad-value/)])
  })

  test('of very many problems, the first 200 are listed', async () => {
    const problems = await problemsOf(Array.from({ length: 250 }, (_, at) => `key${at}: 1\n`).join(''))
    expect(problems.slice(199)).toEqual([
      expect.stringMatching(/^:200:1 unknown-key/),
      ':201:1 more-problems: and 50 more, from here on.',
    ])
  })

  test('very many warnings do not hide an error', () => {
    const warnings = Array(250).fill({ path: ['a'], code: 'odd', cause: 'it is odd.', warning: true })
    const findings = [...warnings, { path: ['z'], code: 'wrong', cause: 'it is wrong.' }]
    expect(() => warningsOrThrow(findings, ({ path }) => String(path))).toThrow('it is wrong.')
  })

  test('constants stay exact', async () => {
    const where =
      '{ a: 9007199254740993, b: 0.10000000000000000001, c: 0x20000000000001, d: 2026-03-04, e: no }'
    const sentences = await sentencesOf(`views: { v: { from: s, where: ${where} } }`)
    expect(sentences.match(/(?<=s\.\w (=|is) )\S+/g)).toEqual([
      '9007199254740993',
      '0.10000000000000000001',
      '9007199254740993',
      '"2026-03-04"',
      '"no"',
    ])
  })

  test('a number with a leading zero is pointed out', async () => {
    expect(await problemsOf('views: { v: { from: s, where: { zip: 01234 } } }')).toEqual([
      ':1:38 leading-zero: 01234 is read as the number 1234.\n  If it is text, write "01234".',
    ])
  })

  test('__proto__ and constructor are plain keys', async () => {
    const project = `streams: { __proto__: { fields: { __proto__: integer } } }
views: { constructor: { from: s, join: { __proto__: { on: { __proto__: id }, where: { __proto__: 1 } } } } }`
    const { blueprint } = await load(project)
    expect([...blueprint.catalog.get('__proto__').fields]).toEqual([['__proto__', 'integer']])
    expect(await sentencesOf(project)).toMatch(
      /__proto__\.__proto__ = s\.id, and __proto__\.__proto__ (=|is) 1/,
    )
    expect(await problemsOf('\n__proto__: { a: 1 }')).toEqual([
      expect.stringMatching(/^:2:1 unknown-key: "__proto__"/),
    ])
  })
})

describe('variables', () => {
  test('come from the environment, then from .env, as text unless a number is needed', async () => {
    vi.stubEnv('HOST_NAME', 'localhost')
    onTestFinished(() => void vi.unstubAllEnvs())
    const project = `server: { host: "\${HOST_NAME}", port: "\${A_PORT}", token: "\${A_PORT}", allowedHosts: ["a-\${B}"] }`
    const { blueprint } = await load(
      project,
      '\ufeffHOST_NAME=other\r\n# note\r\nA_PORT=8080\r\nexport B="b"\r\n',
    )
    expect(blueprint.settings.server).toEqual({
      apiPrefix: '/',
      host: 'localhost',
      port: 8080,
      token: '8080',
      allowedHosts: ['a-b'],
    })
  })

  test('a doubled dollar escapes, and a value is not searched for more', async () => {
    const { blueprint } = await load(`server: { token: "$\${A}\${B}$&" }`, `B='\${A}'`)
    expect(blueprint.settings.server.token).toBe(`\${A}\${A}$&`)
  })

  test('one that is unset or malformed is one problem', async () => {
    expect(await problemsOf(`server:\n  port: \${constructor}\n  host: \${a-b}`)).toEqual([
      expect.stringMatching(/^:2:9 unset-variable: the variable constructor is not set/),
      expect.stringMatching(/^:3:9 bad-variable/),
    ])
  })

  test.each(['hunter2', 'hunter2 "quoted" \\', 'hunter2'.repeat(30)])(
    'the value %s is never shown',
    async (value) => {
      const dotenv = `SECRET='${value}'`
      const secret = `"\${SECRET}"`
      const shown = [
        await sentencesOf(`views: { v: { from: s, where: { a: ${secret} } } }`, dotenv),
        ...(await problemsOf(
          `views: { v: { from: "!\${SECRET}", where: { a: { $size: ${secret} } } } }`,
          dotenv,
        )),
        ...(await problemsOf(`views: { v: { from: s, where: { a: { $regex: "(\${SECRET}" } } } }`, dotenv)),
        ...(await problemsOf(
          `server: { port: ${secret} }\nstreams: { s: { csv: { encoding: ${secret} } } }`,
          dotenv,
        )),
      ]
      expect(shown).toHaveLength(6)
      expect(shown.join('\n')).not.toContain('hunter')
    },
  )
})

describe('wiring', () => {
  test.each([
    ['views: { a: { from: a } }', /^:1:21 cycle: view "a" reads its own output: a → a\./],
    ['views: { a: { from: c }, b: { from: a }, c: { from: b } }', /cycle: .* a → b → c → a\./],
    [
      'views: { a: { from: s }, b: { from: s, to: a } }',
      /^:1:44 two-writers: view "a" and view "b" both write/,
    ],
  ])('%s is refused', async (project, expected) => {
    expect(await problemsOf(project)).toEqual([expect.stringMatching(expected)])
  })

  test('a chain of more stages than a project may have is refused', async () => {
    const chain = Array.from({ length: 1001 }, (_, at) => `  v${at}: { from: v${at + 1} }\n`)
    expect(await problemsOf(`views:\n${chain.join('')}`)).toEqual([
      expect.stringMatching(/^:1002:3 too-large: the project has more than 1000 stages/),
    ])
  })

  test('an unlisted stream is fine, unless its name is nearly that of a listed one', async () => {
    const project = (views: string): string => `streams: { orders: }\nviews: { ${views} }`
    expect(await problemsOf(project('v: { from: payments }'))).toEqual([])
    await expect(load(project('v: { from: order }'))).rejects.toThrow('Did you mean "orders"?')
    const { warnings } = await load(project('v: { from: order }, w: { from: orders }'))
    expect(warnings).toMatchObject([{ code: 'unknown-stream' }])
  })
})
