import { symlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import { expect, test } from 'vitest'
import { compileScript } from './compile.ts'
import { ScriptError } from './script-error.ts'
import { type Files, inFolder, openRig } from './testing/rig.ts'

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le')

test('a script is made of files as people save them, and of packages of both kinds', async () => {
  const { run, sandbox } = await openRig({
    'my scripts/mäin.ts': [
      "\ufeffimport { ExactNumber, type Message } from 'millrace'",
      "import { fail } from '../lib/50%25 tax #é.js'",
      "import rates from './rates.json' with { type: 'json' }",
      "import { big } from './big'",
      "import old from 'old'",
      "import { young } from '@scope/young'",
      'enum Kind { Gold = 7 }',
      'const late: number = await Promise.resolve(Kind.Gold)',
      "export default (input: Message) => input === 'own' ? fail() : input === 'package' ? old.fail()",
      '  : [rates.é, big, old.mode, young, late, new ExactNumber("0.10")]',
    ].join('\r\n'),
    'lib/50%25 tax #é.ts': utf16(
      "export function fail(): never {\r\n  'é😀'; throw new RangeError('No rate')\r\n}",
    ),
    'my scripts/rates.json': '\ufeff{"é":9007199254740993}',
    'package.json': '{"type":"module"}',
    'my scripts/big.js': utf16("export const big = 'ü'").swap16(),
    'node_modules/old/package.json': '{"main":"main.js","browser":{"fs":false}}',
    'node_modules/old/main.js':
      "require('fs'); exports.mode = process.env.NODE_ENV; exports.fail = () => null.x",
    'node_modules/@scope/young/package.json':
      '{"type":"module","exports":{"node":"./no.js","import":"./it.js"}}',
    'node_modules/@scope/young/it.js': Buffer.from(
      'export const young = global === globalThis // José',
      'latin1',
    ),
  })
  expect(await run(['', 'own', 'package'])).toEqual([
    '[9007199254740993,"ü","production",true,7,0.10]',
    {
      kind: 'thrown',
      cause: 'RangeError: No rate.',
      place: expect.stringMatching(/^lib\/50%25 tax #é\.ts:2:\d+$/),
    },
    expect.objectContaining({ place: expect.stringMatching(/^my scripts\/mäin\.ts:9:\d+$/) }),
  ])
  await sandbox.close()
})

test('a script knows its name and its files, also by way of a link', async () => {
  await inFolder(
    { 'real/a/main.js': "export { default } from '../b.js'", 'real/b.js': 'export default 1' },
    async (folder) => {
      symlinkSync(join(folder, 'real'), join(folder, 'link'))
      const script = await compileScript(join(folder, 'link/a/main.js'), join(folder, 'link'))
      expect(script.name).toBe('a/main.js')
      expect(script.files.map((file) => relative(folder, file))).toEqual([
        'link/a/main.js',
        'real/a/main.js',
        'real/b.js',
      ])
      expect(JSON.parse(script.sourceMap).sources).toEqual(['b.js'])
    },
  )
})

test.each<[string, Files, string, string]>([
  ['no file', {}, 'main.js script-missing: There is no such file.', 'main.js'],
  ['a folder', { 'main.js/x': '' }, 'main.js script-missing: There is no such file.', 'main.js'],
  [
    'bad syntax',
    { 'main.js': "import './lib.ts'", 'lib.ts': "\r\nconst é = 'é' +* 1" },
    'lib.ts:2:16 script-syntax: Unexpected "*".',
    'lib.ts',
  ],
  ['bad JSON', { 'main.js': "import './a.json'", 'a.json': '{a:1}' }, 'a.json:1:2 script-syntax', 'a.json'],
  [
    'Windows-1252',
    { 'main.js': "import './a.js'", 'a.js': Buffer.from("\r\nexport default 'café'", 'latin1') },
    'a.js:2:1 script-syntax: This line is neither UTF-8 nor UTF-16.\n  Save the file as UTF-8.',
    'a.js',
  ],
  [
    'the library',
    { 'main.js': "import { open } from 'millrace'; open()" },
    'main.js:1:10 script-import: A script can import only types and ExactNumber from "millrace".',
    'main.js',
  ],
  [
    'a missing import',
    { 'main.js': "import './a/b'" },
    'main.js:1:8 script-import: There is no file "./a/b".',
    'a/b.ts',
  ],
  [
    'a missing export',
    { 'main.js': "import { b } from './a.js'; b()", 'a.js': 'export const a = 1' },
    'main.js:1:10 script-import: No matching export in "a.js" for import "b".',
    'a.js',
  ],
  [
    'a file that is not code',
    { 'main.js': "import './a.css'", 'a.css': '' },
    'main.js:1:8 script-import: A script cannot use a file of the type ".css".',
    'a.css',
  ],
  [
    'a URL',
    { 'main.js': "import 'https://example.com/a.js'" },
    'main.js:1:8 script-import: A script cannot import from a URL.',
    'main.js',
  ],
  [
    'Node',
    { 'main.js': "import 'node:fs'" },
    'main.js:1:8 script-needs-node: The script imports "node:fs"',
    'main.js',
  ],
  [
    'a package that needs Node',
    { 'main.js': "import '@a/b'", 'node_modules/@a/b/index.js': "require('net'); require('tls')" },
    'script-needs-node: The package "@a/b" needs "net"',
    'node_modules/@a/b/index.js',
  ],
  [
    'a package that is only for Node',
    { 'main.js': "import 'b'", 'node_modules/b/package.json': '{"exports":{"node":"./b.js"}}' },
    'main.js:1:8 script-package: The package "b" is installed, but offers no "b" for use outside Node.',
    'node_modules/b/package.json',
  ],
  [
    'a missing package',
    { 'main.js': "import '@a/b'" },
    'main.js:1:8 script-package: The package "@a/b" is not installed.\n  Run "npm install @a/b"',
    'node_modules/@a/b/package.json',
  ],
])('%s is explained, with a file to watch', async (_, files, message, watched) => {
  await inFolder(files, async (folder) => {
    const error = await compileScript('./main.js', folder).catch((error) => error)
    expect(error).toBeInstanceOf(ScriptError)
    expect(error.kind).toBe('project')
    expect(error.problems).toHaveLength(1)
    expect(error.message).toContain(message)
    expect(error.files).toContain(join(folder, watched))
  })
})

test("a module that looks for Node's globals finds none, and a package keeps its stand-ins", async () => {
  const { run, sandbox } = await openRig({
    'main.js': [
      "import seen from 'old'",
      "import own from './own.js'",
      'export default () => [typeof require, typeof (global), typeof process, typeof module, typeof Buffer, own, seen]',
      '// The last line is a comment.',
    ].join('\n'),
    'own.js': 'const global = 1; export default typeof global',
    'node_modules/old/index.js': 'module.exports = typeof global',
  })
  const [outcome] = await run([''])
  await sandbox.close()
  expect(JSON.parse(outcome)).toEqual([...Array(5).fill('undefined'), 'number', 'object'])
})
