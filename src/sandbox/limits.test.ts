import { afterAll, describe, expect, test } from 'vitest'
import type { Failure } from './contract.ts'
import { openRig, type Rig } from './testing/rig.ts'

type Case = [name: string, kind: Failure['kind'], body: string, placed?: boolean]

/** Case `n` is on line `n + 2`. Any other input comes back, through a fair share of the built-ins. */
function costsOneCall(cases: Case[], limits: Parameters<typeof openRig>[1]): void {
  const source = `const kept = []; const cases = [\n${cases.map(([, , body]) => `(kit) => { ${body} },`).join('\n')}
    ]; export default (input, kit) => (cases[input] ?? (() => JSON.parse(JSON.stringify([input].map(String)))[0]))(kit)`
  let rig: Promise<Rig> | undefined
  afterAll(async () => (await rig)?.sandbox.close())
  test.each(cases.map(([name, kind, , placed = true], at) => ({ name, kind, placed, at })))(
    '$name',
    async ({ kind, placed, at }) => {
      rig ??= openRig(source, limits)
      const place = placed ? { place: expect.stringMatching(`^main.js:${at + 2}:`) } : {}
      expect(await (await rig).run(['before', `${at}`, 'after'])).toEqual([
        'before',
        expect.objectContaining({ kind, ...place }),
        'after',
      ])
    },
  )
}

describe('one call is the cost of running too long in', () => {
  costsOneCall(
    [
      ['a loop', 'timeout', 'for (;;) {}'],
      ['a loop that catches', 'timeout', 'for (;;) try { for (;;) {} } catch {} finally { continue }'],
      [
        'a loop after an await',
        'timeout',
        'return (async () => { await 0; for (;;) {} })().catch(() => "ok")',
      ],
      ['loops in async functions', 'timeout', 'for (;;) (async () => { for (;;) {} })()'],
      [
        'jobs left behind',
        'timeout',
        'const again = () => queueMicrotask(again); again(); return "ok"',
        false,
      ],
      ['a getter', 'timeout', 'return { get a() { for (;;) {} } }'],
      ['toJSON', 'timeout', 'return { toJSON() { for (;;) {} } }'],
      [
        "an error's message",
        'timeout',
        'throw new (class extends Error { get message() { for (;;) {} } })()',
      ],
      ['a regular expression', 'timeout', 'return /(a+)+$/.test("a".repeat(60) + "b")'],
      [
        'a built-in that cannot be interrupted',
        'timeout',
        'return [].includes.call({ length: 2 ** 50 }, 1)',
        false,
      ],
    ],
    { timeoutMs: 60 },
  )
})

describe('one call is the cost of', () => {
  costsOneCall(
    [
      ['a promise that never settles', 'unsettled', 'return new Promise(() => {})', false],
      ['a bomb of buffers', 'memory', 'for (;;) kept.push(new Uint8Array(1e6))'],
      ['a bomb of small objects', 'memory', 'for (let a; ; ) a = [a, {}]', false],
      ['a bomb that is caught', 'memory', 'try { new Uint8Array(1e8) } catch {} return "ok"', false],
      ['a bomb caught for ever', 'memory', 'for (;;) try { kept.push(new Uint8Array(1e6)) } catch {}', false],
      ['a string that doubles', 'memory', 'for (let text = "x"; ; ) text += text', false],
      ['recursion', 'recursion', 'const down = () => down() + 1; return down()'],
      ['deep text', 'recursion', 'return JSON.parse("[".repeat(1e6))', false],
      ['deep data', 'recursion', 'let a = []; for (let n = 0; n < 5e4; n++) a = [a]; return a', false],
      ['a deep program', 'recursion', 'return Function("(".repeat(1e5))', false],
      ['a huge result', 'output', 'return "x".repeat(2 ** 20 + 1)', false],
      ['a result that is huge in bytes', 'output', 'return "€".repeat(2 ** 19)', false],
      ['endless requests', 'refused', 'for (;;) kit.ask("")'],
      ['huge requests', 'refused', 'const text = "x".repeat(2 ** 20); for (;;) kit.ask(text)'],
      ['a refusal that is caught', 'refused', 'try { kit.refuse("No.") } catch {} return "ok"', false],
      ['a job that throws', 'thrown', 'queueMicrotask(() => null.x); return "ok"'],
      ['spoilt globals', 'thrown', 'globalThis.JSON = globalThis.Error = null; null.x'],
      ['spoilt prototypes', 'thrown', 'Array.prototype.map = Array.prototype[Symbol.iterator] = 1; null.x'],
      ['a spoilt promise', 'refused', 'const p = Promise.resolve(1); p.then = () => 1; return p', false],
    ],
    {},
  )
})

test('a slow leak fails the call that meets the limit, and the variables start afresh', async () => {
  const { run, sandbox } = await openRig(
    'const kept = []; export default () => kept.push(new Uint8Array(3e6))',
  )
  const memory = expect.objectContaining({ kind: 'memory', cause: expect.stringContaining('16 MiB') })
  expect(await run(Array(8).fill(''))).toEqual(['1', '2', '3', '4', '5', memory, '1', '2'])
  await sandbox.close()
})

test('garbage with cycles is no leak, and an input that is too large costs only itself', async () => {
  const { run, sandbox } = await openRig(
    'export default () => { const ring = { data: new Uint8Array(1e6) }; ring.self = ring; return "ok" }',
  )
  expect(await run(Array(100).fill(''))).toEqual(Array(100).fill('ok'))
  expect(await run(['x'.repeat(2 ** 25), ''])).toEqual([expect.objectContaining({ kind: 'memory' }), 'ok'])
  await sandbox.close()
})

test('when the thread has to be ended, no call that asked or logged is made twice, and none is lost', async () => {
  const { run, lines, sandbox } = await openRig(
    `export default (input, kit) => {
      if (input === 'log') console.log('once')
      if (input.startsWith('ask')) kit.ask(input)
      if (input.endsWith('hang')) [].includes.call({ length: 2 ** 50 }, 1)
      return input
    }`,
    { timeoutMs: 60 },
  )
  const asked: string[] = []
  const timeout = { kind: 'timeout', cause: 'The script was still computing after 60 ms.' }
  const outcomes = await run(['ask', 'log', 'a', 'b', 'hang', 'c', 'ask, hang', 'd'], async (request) => {
    return `${asked.push(request)}`
  })
  expect(outcomes).toEqual(['ask', 'log', 'a', 'b', timeout, 'c', timeout, 'd'])
  expect(asked).toEqual(['ask', 'ask, hang'])
  expect(lines).toEqual(['info once'])
  await sandbox.close()
})
