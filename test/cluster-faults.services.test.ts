// Projects on Kafka, while their workers and their servers fail.

import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFailed, test } from 'vitest'
import { Random } from '../bench/shop/random.js'
import { consoleConsume } from '../src/storage/kafka/testing/console.ts'
import { VIEW } from './support/crash-site.ts'
import { connectClient, serveMqtt } from './support/mqtt.ts'
import { ownServers } from './support/own-servers.ts'
import { ServerProject } from './support/server-project.ts'
import { ShopOutput } from './support/shop-output.ts'
import { ShopTraffic } from './support/shop-traffic.ts'
import { type Step, TRAPPABLE, Trap } from './support/trap/trap.ts'
import { expectSharing } from './support/workers.ts'
import { parseLines, type Running, Workspace } from './support/workspace.ts'

/** `FAULT_SEED=7 FAULT_ROUNDS=10 npm run test:services -- cluster-faults` tries other and longer histories. */
const SEED = Number(process.env.FAULT_SEED ?? 1)
const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 1)
const LONG = { timeout: ROUNDS * 420_000 }
const SCALE = 0.004
const SETTINGS = readFileSync(new URL('../bench/shop/millrace.yaml', import.meta.url), 'utf8')
const SHARDS = 5
const PARTITIONS = { products: 1, customers: 3, addresses: 2, orders: 4, items: SHARDS, [VIEW]: 2 }
/** The internal updates get a partition for each shard, so that every worker assembles documents. */
const LOG = { partitions: SHARDS, sessionTimeout: '3s' }

const servers = ownServers(['kafka', 'mongodb'])

test('three workers on MongoDB outlive kills, freezes and restarts', LONG, async (context) => {
  const shop = await openShop('mongodb')
  const { traffic, fate } = shop
  const workers = await Promise.all([1, 2, 3].map(() => startWorker(shop)))
  const faults: Record<string, (victim: number) => Promise<unknown>> = {
    async kill(victim) {
      expect((await workers[victim].stop('SIGKILL')).signal).toBe('SIGKILL')
      workers[victim] = await startWorker(shop)
    },
    async freeze(victim) {
      workers[victim].child.kill('SIGSTOP')
      await expectSharing(workers.toSpliced(victim, 1), SHARDS)
      await traffic.touch()
      workers[victim].child.kill('SIGCONT')
    },
    'freeze before the store commit': (victim) => freezeAt('write', workers, victim, shop),
    'freeze before the emit': (victim) => freezeAt('publish', workers, victim, shop),
    'restart Kafka': () => servers.restart('kafka', { kill: fate.oneOf([true, false]) }),
    'restart MongoDB': () => servers.restart('mongodb', { kill: fate.oneOf([true, false]) }),
  }
  await traffic.touch()
  for (let round = 0; round < ROUNDS; round++) {
    for (const name of ['kill', ...shuffled([...Object.keys(faults), 'kill'], fate)]) {
      shop.history.push(name)
      await expectSharing(workers, SHARDS)
      await sleep(fate.between(0, 500))
      await faults[name](fate.between(0, workers.length - 1))
      await traffic.touch()
    }
  }
  await context.annotate(await expectIntact(shop))
  for (const worker of workers) expect((await worker.stop()).status).toBe(0)
})

test('kill -9 of a worker on the embedded store repeats no change', LONG, async (context) => {
  const shop = await openShop('embedded')
  const { workspace, traffic, fate } = shop
  for (let round = 0; round < ROUNDS; round++) {
    for (const step of [undefined, 'publish', 'write', undefined] as const) {
      shop.history.push(`kill at ${step ?? 'any moment'}`)
      const worker = await startWorker(shop)
      await traffic.touch()
      await (step ? new Trap(workspace, worker, step).held() : sleep(fate.between(0, 500)))
      expect((await worker.stop('SIGKILL')).signal).toBe('SIGKILL')
    }
  }
  await context.annotate(await expectIntact(shop))
  const [{ counts }] = JSON.parse((await workspace.run('status --json')).stdout).stages
  expect(counts).toMatchObject({ received: traffic.sent, documents: traffic.expected.length })
  expect(counts.sent).toBeLessThanOrEqual(traffic.output.messages)
})

test('the broker goes on while Kafka and MongoDB are frozen, and its table catches up', LONG, async () => {
  const tables = 'mqtt: { port: 0 }\ntables: { t: { topics: [a], to: t, key: topic, retention: 1s } }'
  const workspace = new Workspace({ 'millrace.yaml': tables + new ServerProject(servers.env).yaml() })
  const client = await connectClient((await serveMqtt(workspace)).broker)
  const heard: number[] = []
  client.on('message', (_, payload) => heard.push(Number(payload)))
  await client.subscribeAsync('a', { qos: 1 })
  const forwarded = async (): Promise<number[]> => {
    const messages = parseLines((await workspace.run('read t')).stdout)
    return [...new Set(messages.map(({ payload }) => payload.after.source_payload))]
  }
  const sent = [0]
  await client.publishAsync('a', '0', { qos: 1 })
  await expect.poll(forwarded).toEqual(sent)

  const pids = ['kafka', 'mongodb'].map((name) => servers.status(name).pid)
  try {
    for (const pid of pids) process.kill(pid, 'SIGSTOP')
    // For longer than the table keeps its records.
    while (sent.length < 35) {
      await client.publishAsync('a', String(sent.push(sent.length) - 1), { qos: 1 })
      await sleep(100)
    }
    await expect.poll(() => heard).toEqual(sent)
  } finally {
    for (const pid of pids) process.kill(pid, 'SIGCONT')
  }
  await expect.poll(forwarded).toEqual(sent)
  await expect
    .poll(async () => JSON.parse((await workspace.run('tables --json')).stdout).tables[0].records)
    .toBe(0)
})

interface Shop {
  readonly project: ServerProject
  readonly workspace: Workspace
  readonly traffic: ShopTraffic
  /** Chooses the faults. What a process has done by then is up to the scheduler. */
  readonly fate: Random
  readonly history: string[]
}

async function openShop(store: 'mongodb' | 'embedded'): Promise<Shop> {
  const project = new ServerProject(servers.env)
  await project.makeTopics(PARTITIONS)
  const storage = project.yaml(LOG, store === 'mongodb' ? project.mongodb : { type: store })
  const workspace = new Workspace({ 'millrace.yaml': SETTINGS + storage })
  const traffic = await ShopTraffic.open(project.kafka, SEED)
  traffic.start(SCALE)
  const history: string[] = []
  onTestFailed(() => console.error(`With seed ${SEED}, the faults so far: ${history.join(', ')}`))
  return { project, workspace, traffic, fate: new Random(~SEED), history }
}

async function startWorker({ workspace }: Shop): Promise<Running> {
  const { server } = await workspace.serve(TRAPPABLE)
  onTestFailed(() => console.error(`Worker ${server.child.pid} ended with:\n${server.stderr.slice(-4000)}`))
  return server
}

/** The worker wakes with documents in its hands of which others have since emitted newer versions. */
async function freezeAt(
  step: Step,
  workers: readonly Running[],
  victim: number,
  { workspace, traffic }: Shop,
): Promise<void> {
  const trap = new Trap(workspace, workers[victim], step)
  const held = (await trap.held()).map(({ payload }) => JSON.parse(payload as string).after)
  // The held documents alone may show no takeover: their customers may be deleted before any is emitted.
  await expectSharing(workers.toSpliced(victim, 1), SHARDS)
  await traffic.touch()
  await traffic.touch(held.map(({ id }) => id))
  expect(held.length).toBeGreaterThan(0)
  for (const { id, version } of held)
    expect(traffic.output.versionOf(id) ?? Number.POSITIVE_INFINITY).toBeGreaterThan(version)
  expect(await trap.release()).toBe('Fenced')
}

/** Lets the view finish, checks all that must hold after any faults, and sums up. */
async function expectIntact({ project, workspace, traffic, history }: Shop): Promise<string> {
  await traffic.stop()
  const dump = await workspace.run(`dump ${VIEW}`)
  expect(dump).toMatchObject({ status: 0, stderr: '' })
  expect(parseLines(dump.stdout)).toEqual(traffic.expected)
  expect(await workspace.run('errors --json')).toMatchObject({ status: 0, stdout: '' })

  await traffic.read()
  const topic = { brokers: project.kafka.brokers, topic: project.topicOf(VIEW) }
  const output = new ShopOutput()
  for (const record of await consoleConsume({ ...topic, count: traffic.output.messages })) output.add(record)
  expect(output.stale).toEqual([])
  expect(output.documents).toEqual(traffic.expected)
  expect(traffic.output.documents).toEqual(traffic.expected)
  return `${history.length} faults, ${traffic.sent} messages in, ${output.messages} out, ${output.repeats} repeated`
}

function shuffled<Item>(items: readonly Item[], random: Random): Item[] {
  const left = [...items]
  return items.flatMap(() => left.splice(random.between(0, left.length - 1), 1))
}
