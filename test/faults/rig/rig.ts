import { spawn } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFailed, onTestFinished } from 'vitest'
import { type Servers, startServers } from '../../../scripts/services/index.js'
import { pickPorts } from '../../../scripts/services/ports.js'
import { Dice } from '../../../src/model/testing/dice.ts'
import { BIN, Running, Workspace } from '../../support/workspace.ts'
import { ShiftedClock } from './clock.ts'
import { Disk } from './disk.ts'
import { kafkaRewriter, Link } from './link.ts'
import { keepInLog } from './log.ts'
import { PostOffice } from './mail.ts'
import { PRICE_SCRIPT, projectOf, type SetUp } from './project.ts'
import { Sensor } from './sensor.ts'
import { Shop } from './shop.ts'
import { Worker } from './worker.ts'

/** Ends a command with this process, even if that is killed. */
const MORTAL = ['setpriv', '--pdeathsig=KILL']

export interface RigOptions {
  readonly setUp: SetUp
  readonly seed: number
  readonly workerCount?: number
  /** Bounds what is kept, so that it can level off. */
  readonly bounds?: { readonly retention: string; readonly members: number }
}

/** A project with servers of its own, and a handle on everything that can fail. All of it ends with the test. */
export interface Rig extends RigOptions {
  readonly servers: Servers
  readonly postOffice: PostOffice
  readonly links: Readonly<Record<string, Link>>
  readonly disk: Disk
  readonly clock: ShiftedClock
  readonly shop: Shop
  readonly sensors: readonly Sensor[]
  readonly workers: readonly Worker[]
  /** Starts a command on the workers' disk and clock. */
  start(line: string): Running
}

export async function openRig(options: RigOptions): Promise<Rig> {
  const { setUp, seed, workerCount = 1, bounds } = options
  const servers = await openServers(setUp === 'kafka' ? ['postgres', 'kafka', 'mongodb'] : ['postgres'])
  const postgresUrl = servers.env.POSTGRES_URL
  const shop = new Shop(postgresUrl, new Dice(seed), bounds?.members ?? Number.POSITIVE_INFINITY)
  await shop.create()
  await shop.rows('CREATE SCHEMA warehouse')

  const postOffice = await PostOffice.open()
  const { brokerPort } = await pickPorts(['brokerPort'])
  const portOf = (server: string): number => servers.status(server).ports[0]
  const links = {
    source: await Link.open(portOf('postgres')),
    warehouse: await Link.open(portOf('postgres')),
    mail: await Link.open(postOffice.port),
    mqtt: await Link.open(brokerPort),
    ...(setUp === 'kafka' && {
      kafka: await Link.open(portOf('kafka'), kafkaRewriter),
      mongodb: await Link.open(portOf('mongodb')),
    }),
  }
  const ports = Object.fromEntries(Object.entries(links).map(([name, { port }]) => [name, port]))
  const project = projectOf(setUp, { postgresUrl, brokerPort, ports }, bounds?.retention)
  const space = new Workspace({ 'millrace.yaml': JSON.stringify(project, null, 2), 'price.js': PRICE_SCRIPT })
  const disk = await Disk.mount(space.path('disk'))
  const clock = new ShiftedClock(space.path('clock'))

  const started: Running[] = []
  const start = (line: string): Running => {
    const places = ['--project', space.folder, '--data', disk.dataFolder]
    const [program, ...args] = [
      ...disk.enter,
      ...MORTAL,
      process.execPath,
      BIN,
      ...places,
      ...line.split(' '),
    ]
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...clock.env }
    const running = new Running(spawn(program, args, { env }))
    started.push(running)
    running.child.stderr.on('data', keepInLog)
    return running
  }
  const workers = Array.from({ length: workerCount }, () => new Worker(() => start('run --port 0')))
  onTestFinished(async () => {
    await Promise.all([...workers, ...started].map((each) => each.stop('SIGKILL')))
  })
  onTestFailed(() => {
    for (const { log } of workers) console.error(`A worker's log ends with:\n${log.slice(-8000)}`)
  })

  const sensors = ([4, 5] as const).flatMap((version) =>
    ([1, 2] as const).map((qos) => new Sensor(links.mqtt.port, version, qos)),
  )
  return { ...options, servers, postOffice, links, disk, clock, shop, sensors, workers, start }
}

async function openServers(names: string[]): Promise<Servers> {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  const servers = await startServers({ folder, names })
  onTestFinished(async () => {
    await servers.stop()
    rmSync(folder, { recursive: true })
  })
  return servers
}
