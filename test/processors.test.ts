// Processors in the built command, on the embedded log and store.

import { describe, expect, test } from 'vitest'
import { sandboxUseIn, WITNESS } from '../bench/processors/sandbox-use.js'
import { Random } from '../bench/shop/random.js'
import { get, post } from './support/http.ts'
import { gather, openIn } from './support/library.ts'
import { COUNTER, COUNTING, counted, Sales } from './support/processors/counting.ts'
import { ndjson, parseLines, type Running, Workspace } from './support/workspace.ts'

/** `CRASH_SEED=7 npm test -- test/processors` tries other histories and moments. */
const SEED = Number(process.env.CRASH_SEED ?? 1)
const FUSE = new URL('support/processors/embedded-fuse.js', import.meta.url)

const RUNAWAY = `const kinds = {
  fine: (message) => [message],
  loops: () => { for (;;); },
  hangs: () => new Promise(() => {}),
  hoards: () => { const all = []; for (;;) all.push(new Array(1e6).fill(1)) },
  recurses: function again() { return [again()] },
  floods: ({ key }) => [{ key, payload: { text: 'x'.repeat(2e6) } }],
}
export default (message) => {
  const { kind } = message.payload.after
  if (kind !== 'fine') console.log('it', kind)
  return kinds[kind](message)
}`

const PRICE = `import { round } from 'cents'
import { type Order, rateOf } from './lib/tax.ts'

interface Input {
  key: object
  payload: { after: Order }
}

export default function price({ key, payload: { after } }: Input) {
  return [{ key, payload: { gross: round(after.net * (1 + rateOf(after))) } }]
}`

const taxWith = (rates: string): string => `export interface Order {
  net: number
  country: string
}
const RATES: Record<string, { rate: number }> = { ${rates} }

export function rateOf({ country }: Order): number {
  return RATES[country].rate
}`

const CENTS = {
  'node_modules/cents/package.json': '{ "name": "cents", "version": "1.0.0", "main": "main.js" }',
  'node_modules/cents/main.js': `exports.round = (amount) => {
    if (amount < 0) throw new RangeError('below zero')
    return Math.round(amount * 100) / 100
  }`,
}

describe('while run serves', () => {
  test('each runaway call costs one message, and health checks and other stages go on', async () => {
    const script = './runaway.js'
    const space = spaceWith(
      {
        risky: { from: 'in', to: 'out', script, timeout: '500ms', memory: '32MiB', outputSize: '1MiB' },
        other: { from: 'side', to: 'side.out', script },
        // Its call outlasts the test, so all that follows its line in the log happens during an endless loop.
        stuck: { from: 'trap', to: 'trap.out', script, timeout: '1h' },
      },
      { 'runaway.js': RUNAWAY },
    )
    const { server, url } = await space.serve()
    const send = (stream: string, ...rows: object[]) => post(`${url}/v1/streams/${stream}`, ndjson(rows))
    const idsIn = async (stream: string) =>
      (await get(`${url}/v1/streams/${stream}`)).json.messages.map(({ key }) => key.id)
    await send('trap', { id: 1, kind: 'loops' })
    await expect.poll(() => consoleOf(server, 'stuck')).toEqual(['stuck: it loops'])

    const kinds = ['loops', 'hangs', 'hoards', 'recurses', 'floods']
    for (const [id, kind] of kinds.entries()) {
      await send('in', { id: 10 + id, kind: 'fine' }, { id, kind }, { id: 20 + id, kind: 'fine' })
      await expect.poll(() => consoleOf(server, 'risky')).toContain(`risky: it ${kind}`)
      expect((await get(`${url}/-/healthz`)).status).toBe(200)
      await send('side', { id, kind: 'fine' })
      await expect.poll(() => idsIn('side.out')).toContain(id)
    }
    await expect.poll(() => idsIn('out')).toEqual(kinds.flatMap((_, id) => [10 + id, 20 + id]))
    const reasons = [
      /^runaway\.js:3:.*risky\.timeout/,
      /promise/i,
      /risky\.memory/,
      /^runaway\.js:6:/,
      /risky\.outputSize/,
    ]
    expect((await get(`${url}/v1/errors`)).json.errors).toMatchObject(
      reasons.map((reason, id) => ({
        stage: 'risky',
        reason: expect.stringMatching(reason),
        message: { key: { id } },
      })),
    )
    expect(consoleOf(server, 'risky')).toEqual(kinds.map((kind) => `risky: it ${kind}`))
    expect((await get(`${url}/-/ready`)).status).toBe(200)
    const { stages } = (await get(`${url}/v1/status`)).json
    expect(Object.fromEntries(stages.map((stage) => [stage.name, stage]))).toMatchObject({
      risky: { state: 'running', lag: 0, counts: { received: 15, sent: 10, rejected: 5 } },
      other: { state: 'running', lag: 0, counts: { received: 5, sent: 5 } },
      stuck: { state: 'running', lag: 1, counts: { received: 0 } },
    })
  })

  test("an error names the user's line, and replay takes the mended script, as it does without run", async () => {
    const files = { 'price.ts': PRICE, 'lib/tax.ts': taxWith('IT: { rate: 0.22 }'), ...CENTS }
    const space = spaceWith({ price: { from: 'in', to: 'out', script: './price.ts' } }, files)
    const { server, url } = await space.serve()
    const orders = ['IT', 'DE', 'FR'].map((country, id) => ({ id, country, net: 10 }))
    await post(`${url}/v1/streams/in`, ndjson([...orders, { id: 3, country: 'IT', net: -1 }]))
    await expect.poll(async () => (await get(`${url}/v1/errors`)).json.errors).toHaveLength(3)
    const entries = parseLines((await space.run('errors --json')).stdout)
    const unknownCountry = /^lib\/tax\.ts:8:\d+: TypeError: .*'rate'/
    expect(entries).toMatchObject(
      [unknownCountry, unknownCountry, /^price\.ts:10:\d+: RangeError: below zero/].map((reason, at) => ({
        stage: 'price',
        reason: expect.stringMatching(reason),
        message: { key: { id: at + 1 } },
      })),
    )

    space.write('lib/tax.ts', taxWith('DE: { rate: 0.19 }'))
    const beside = await space.run('errors replay --all --json')
    expect(JSON.parse(beside.stdout)).toEqual({ replayed: 1, failed: 2, superseded: 0 })
    expect((await server.stop()).status).toBe(0)

    space.write('lib/tax.ts', taxWith('FR: { rate: 0.2 }'))
    const alone = await space.run(`errors replay ${entries[1].id}`)
    expect(alone).toMatchObject({ status: 0, stdout: 'Replayed 1 entry.\n' })
    const [out, left] = await Promise.all([space.run('read out'), space.run('errors --json')])
    expect(parseLines(out.stdout)).toEqual(
      [12.2, 11.9, 12].map((gross, id) => ({ key: { id }, payload: { gross } })),
    )
    expect(parseLines(left.stdout)).toMatchObject([{ id: entries[2].id }])
  })
})

describe('run --until-idle', () => {
  test('exits with 1 at a message that stops a processor, and later goes on with that message', async () => {
    const script = (bad: number): string =>
      `export default (message) => {\n  if (message.key.id === ${bad}) throw new Error('not this one')\n  return [message]\n}`
    const space = spaceWith(
      { strict: { from: 'in', to: 'out', script: './p.js', onError: 'stop' } },
      { 'p.js': script(2) },
    )
    const project = await openIn(space)
    const sent = async () => (await gather(project.read({ stream: 'out' }))).map(({ key }) => key.id)
    await project.send({ stream: 'in', records: [{ id: 1 }, { id: 2 }, { id: 3 }] })
    expect(await space.run('run --until-idle')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/"strict" has stopped at offset 1 of "in"\. p\.js:2:\d+: .*not this one/),
    })
    expect((await project.status()).stages).toMatchObject([{ lag: 2, queued: 0, counts: { sent: 1 } }])

    space.write('p.js', script(0))
    expect(await space.run('run --until-idle')).toMatchObject({ status: 0 })
    expect(await sent()).toEqual([1, 2, 3])
  })

  test('loads no sandbox and starts no thread for steps, as it does for a script', async () => {
    const steps = {
      where: { id: { $gt: 1 } },
      validate: { required: ['mail'] },
      drop: ['note'],
      mask: ['card'],
      hash: ['mail'],
      rename: { old: 'new' },
    }
    const useWith = async (processor: object) => {
      const space = spaceWith(
        { p: { from: 'in', to: 'out', ...processor } },
        { 'p.js': 'export default (message) => [message]' },
      )
      const project = await openIn(space)
      await project.send({
        stream: 'in',
        records: [1, 2].map((id) => ({ id, mail: 'a', card: 'b', old: 'c', note: 'd' })),
      })
      const env = { NODE_OPTIONS: `--require ${JSON.stringify(WITNESS)}` }
      expect(await space.run('run --until-idle', { env })).toMatchObject({ status: 0 })
      expect((await project.status()).stages).toMatchObject([
        { counts: { received: 2, sent: 1, filtered: 1 } },
      ])
      return sandboxUseIn(space.folder)
    }
    const [without, withScript] = await Promise.all([useWith(steps), useWith({ ...steps, script: './p.js' })])
    expect(without).toEqual({ modules: [], threads: [] })
    expect(withScript.modules).toContainEqual(expect.stringMatching(/sandbox\/sandbox\.ts$/))
    expect(withScript.threads).toContainEqual(expect.stringMatching(/\/thread-main\.js$/))
  })
})

test(`with seed ${SEED}, counting in a durable cache is exact across kill -9`, async () => {
  // More than the turns before a kill take.
  const BACKLOG = 4000
  const space = spaceWith({ count: { from: 'in', to: 'out', ...COUNTER } }, { 'count.js': COUNTING })
  const project = await openIn(space)
  const [sales, fate] = [new Sales(new Random(SEED)), new Random(~SEED)]
  const lag = async (): Promise<number> => (await project.status()).stages[0].lag
  const midTurn = () => ({ commits: 1, ms: fate.between(1, 40) })

  for (const fuse of [midTurn(), { commits: 1, ms: 0 }, midTurn(), { commits: 2, ms: 0 }, midTurn()]) {
    await project.send({ stream: 'in', records: sales.next(BACKLOG - (await lag())) })
    const env = { NODE_OPTIONS: `--import ${FUSE}`, FUSE: JSON.stringify(fuse) }
    expect(await space.run('run --until-idle', { env })).toMatchObject({ signal: 'SIGKILL' })
    expect(await lag(), `the work left by ${env.FUSE}`).toBeGreaterThan(0)
  }
  expect(sales.all.length, 'the killed runs have committed work').toBeGreaterThan(BACKLOG)
  expect(await space.run('run --until-idle')).toMatchObject({ status: 0 })

  const output = await gather(project.read({ stream: 'out' }))
  expect(output.map(({ payload }) => payload.after)).toEqual(counted(sales.sound))
  const queued = parseLines((await space.run('errors --json')).stdout)
  expect(queued.map(({ message }) => message.payload.after)).toEqual(sales.spoilt)
  expect((await project.status()).stages).toMatchObject([
    { lag: 0, counts: { received: sales.all.length, sent: output.length, rejected: queued.length } },
  ])
})

function spaceWith(processors: Record<string, { from: string }>, files: Record<string, string>): Workspace {
  const streams = Object.fromEntries(Object.values(processors).map(({ from }) => [from, { key: 'id' }]))
  return new Workspace({ 'millrace.yaml': JSON.stringify({ streams, processors }), ...files })
}

function consoleOf({ stderr }: Running, name: string): unknown[] {
  const lines = parseLines(stderr.replace(/[^\n]*$/, ''))
  return lines.filter((line) => line.stage === name && line.console).map(({ msg }) => msg)
}
