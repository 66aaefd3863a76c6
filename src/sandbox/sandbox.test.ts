import { setTimeout as sleep } from 'node:timers/promises'
import { runInNewContext } from 'node:vm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import type { Host, Outcome } from './contract.ts'
import { ScriptError } from './script-error.ts'
import { openRig, type Rig, UNHURRIED } from './testing/rig.ts'

/** Each input is a program, or text to give back after "=". */
const SCRIPT = `let calls = 0
export default (input, kit) => input[0] === '=' ? input.slice(1) : Function('kit', 'calls', input)(kit, ++calls)`

let rig: Rig
beforeAll(async () => {
  rig = await openRig(SCRIPT)
})
afterAll(() => rig.sandbox.close())

async function outcomeOf(program: string): Promise<Outcome | undefined> {
  return (await rig.run([program]))[0]
}

test('any text crosses the wall unchanged, in order', async () => {
  const texts = [
    '',
    'a\0b',
    '\ud800',
    '\ufeffé😀',
    '\ufffd',
    ...Array.from({ length: 1000 }, (_, n) => `${n}`),
  ]
  expect(await rig.run(texts.map((text) => `=${text}`))).toEqual(texts)
  const long = 'é'.repeat(100_000)
  const ask = (text: string) => `return kit.ask(${JSON.stringify(text)})`
  expect(await rig.run([...texts.slice(0, 5), long].map(ask))).toEqual([...texts.slice(0, 5), long])
})

test("beyond the language's own, the globals are four", async () => {
  const names = JSON.parse((await outcomeOf('return Object.getOwnPropertyNames(globalThis)')) as string)
  const standard = new Set([
    ...runInNewContext('Object.getOwnPropertyNames(globalThis)'),
    'Iterator',
    'Float16Array',
    'InternalError',
  ])
  standard.delete('console')
  expect(names.filter((name: string) => !standard.has(name))).toEqual([
    'ExactNumber',
    'console',
    'performance',
    'queueMicrotask',
  ])
  expect(await outcomeOf('const a = performance.now(); return a > 0 && performance.now() >= a')).toBe('true')
})

test("dates are in UTC, whatever the host's zone", async () => {
  const zone = process.env.TZ
  process.env.TZ = 'Asia/Tokyo'
  try {
    const { run, sandbox } = await openRig(
      'export default () => [new Date(0).getHours(), new Date(2024, 6, 1)]',
    )
    expect(await run([''])).toEqual(['[0,"2024-07-01T00:00:00.000Z"]'])
    await sandbox.close()
  } finally {
    if (zone === undefined) delete process.env.TZ
    else process.env.TZ = zone
  }
})

test.each([
  ['throw new TypeError("total is missing")', 'TypeError: total is missing.'],
  ['return Promise.reject(new Error("Why?"))', 'Error: Why?'],
  ['throw "no"', 'The script threw "no".'],
  ['throw null', 'The script threw null.'],
  ['throw { code: 7n }', 'The script threw { code: 7n }.'],
  [
    'const { proxy, revoke } = Proxy.revocable({}, {}); revoke(); throw proxy',
    'The script threw a value that cannot be read.',
  ],
  ['throw new Error("x".repeat(1e6))', `Error: ${'x'.repeat(7993)}….`],
  ['total', "ReferenceError: 'total' is not defined."],
  ...['require', 'process', 'setTimeout'].map((name) => [
    name,
    `ReferenceError: '${name}' is not defined. The sandbox has no ${name}: it is neither Node nor a browser.`,
  ]),
])('%s fails with a sentence, and variables live on', async (program, cause) => {
  const [before, failure, after] = await rig.run([
    'globalThis.own = calls; return calls',
    program,
    'return calls',
  ])
  expect(failure).toMatchObject({ kind: 'thrown', cause })
  expect(Number(after)).toBe(Number(before) + 2)
})

test.each([
  ['fetch("/")', 'neither Node nor a browser. To call an API, use a cache of the type "http".'],
  ['Buffer.from("")', 'neither Node nor a browser. Import a package of pure JavaScript'],
  ['module.exports = 1', 'Write "export default"'],
  ['return import("./a.js")', 'Import by a literal path.'],
  ['kit.parse("9007199254740993") + 1', 'convert both sides with BigInt().'],
  ['return { user: (async () => 1)() }', '"user" is a promise. Put "await" before it.'],
  ['return [1].map(async (n) => n)', 'A list holds a promise. Use await Promise.all(list).'],
])('%s fails with the fix', async (program, fix) => {
  expect(await outcomeOf(program)).toMatchObject({ kind: 'thrown', cause: expect.stringContaining(fix) })
})

test('requests come one at a time, and those that a call leaves behind come before its outcome', async () => {
  const events: string[] = []
  const host: Host = {
    async ask(request) {
      events.push(`ask ${request}`)
      await sleep(1)
      events.push('answer')
      return request.toUpperCase()
    },
    done: (outcome) => void events.push(`done ${typeof outcome === 'string' ? outcome : outcome.kind}`),
  }
  const programs = [
    '=first',
    'return Promise.all([kit.ask("a"), kit.ask("b")])',
    'Promise.resolve(kit.ask("c")).then(kit.ask); return "early"',
    'queueMicrotask(() => kit.ask("d")); throw 1',
    '=last',
  ]
  await rig.sandbox.run(programs, host, UNHURRIED)
  expect(events.join('; ')).toBe(
    'done first; ask a; answer; ask b; answer; done ["A","B"]; ask c; answer; ask C; answer; done early; ' +
      'ask d; answer; done thrown; done last',
  )
})

test("waiting for the host is not the script's time", async () => {
  const { run, sandbox } = await openRig('export default (_, kit) => kit.ask("")', { timeoutMs: 60 })
  expect(await run([''], () => sleep(250, 'late'))).toEqual(['late'])
  await sandbox.close()
})

test.each(['ask', 'done'])("a host's %s that fails ends the run, unseen by the script", async (method) => {
  const outage = new Error('away')
  const told: Outcome[] = []
  const host: Host = {
    ask: () => Promise.reject(outage),
    done(outcome) {
      told.push(outcome)
      if (method === 'done') throw outage
    },
  }
  const programs = ['=a', 'try { kit.ask("") } catch { console.log("seen") }', '=b']
  await expect(rig.sandbox.run(programs, host, UNHURRIED)).rejects.toBe(outage)
  expect(await rig.run(['=c'])).toEqual(['c'])
  expect(told).toEqual(['a'])
  expect(rig.lines).not.toContain('info seen')
})

test('a stint that is over allows only the first call, and a signal ends one', async () => {
  const stop = new AbortController()
  const told: Outcome[] = []
  const host: Host = {
    ask: async () => `${stop.abort()}`,
    done: (outcome) => void told.push(outcome),
  }
  await rig.sandbox.run(['=a', '=no'], host, { forMs: 0 })
  await rig.sandbox.run(['=b', 'kit.ask(""); return "c"', '=no'], host, { ...UNHURRIED, signal: stop.signal })
  await rig.sandbox.run(['=d', '=no'], host, { ...UNHURRIED, signal: stop.signal })
  await rig.sandbox.run([], host, UNHURRIED)
  expect(told).toEqual(['a', 'b', 'c', 'd'])
})

test('closing ends a run, and any later one', async () => {
  const { run, sandbox } = await openRig('export default () => { for (;;) {} }')
  const running = expect(run([''])).rejects.toThrow('closed')
  await expect(run([''])).rejects.toThrow('overlap')
  await sandbox.close()
  await running
  await expect(run([''])).rejects.toThrow('closed')
})

test('the console reaches the log readably, in order, and within bounds', async () => {
  const { run, lines, sandbox } = await openRig(`console.debug('loaded');${SCRIPT}`)
  await run([
    'console.log("a", 1n, [null, undefined, "b"], { "a b": new ExactNumber("0.1"), get c() { throw 1 } })',
    'const ring = { map: new Map([[1, new Set([2])]]) }; ring.ring = ring; console.info(ring, new Date(0), Symbol("s"))',
    'console.warn("%s is %d%%", "tax", 22, () => {}); console.error(new RangeError("far"), Array(103).fill(0))',
    'console.log("x".repeat(1e6))',
    'for (let n = 0; n < 50000; n++) console.log(n)',
  ])
  expect(lines.splice(0, 6)).toEqual([
    'info loaded',
    'info a 1n [ null, undefined, "b" ] { "a b": 0.1, c: [Getter] }',
    'info { map: Map { 1 => Set { 2 } }, ring: [Circular] } 1970-01-01T00:00:00.000Z Symbol(s)',
    'warn tax is 22% [Function (anonymous)]',
    `error RangeError: far [ ${'0, '.repeat(100)}… 3 more ]`,
    `info ${'x'.repeat(8000)}…`,
  ])
  const notice = lines.pop()
  expect(notice).toBe(
    `warn Left out ${50_000 - lines.length} lines of the script's console, as they came too fast.`,
  )
  expect(lines.slice(0, 990)).toEqual(Array.from({ length: 990 }, (_, n) => `info ${n}`))
  await sandbox.close()
})

test.each([
  ['\nnull.x', /^main.js:2:\d+ script-load: TypeError/],
  ['\nMath.abs(1); for (;;) Math.abs(1)', /^main.js:2:\d+ script-load: The script was still computing/],
  ['await new Promise(() => {})', /^main.js script-load: The script waits for a promise/],
  ['require(String(1)); export {}', /^main.js:1:\d+ script-load: .* The sandbox has no require/],
  ['export const main = () => {}', /^main.js script-export: The script has no default export/],
  ['export default {}', /^main.js script-export: The script's default export is not a function/],
])('%j does not load', async (source, message) => {
  const error = await openRig(source, { timeoutMs: 60 }).catch((error) => error)
  expect(error).toBeInstanceOf(ScriptError)
  expect(error.message).toMatch(message)
  expect(error.files).toEqual([expect.stringMatching(/main\.js$/)])
})
