/** @import { Figure } from './figures.js' */
/** @import { Broker } from './mqtt/loads.js' */
/** @import { Options } from './options.js' */
/** @import { Servers } from '../scripts/services/index.js' */
import { mkdtempSync, rmSync } from 'node:fs'
import { availableParallelism, cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import { startServers } from '../scripts/services/index.js'
import { figureLines, meetsTarget } from './figures.js'
import { withMosquitto } from './mqtt/mosquitto.js'
import { BrokerProject } from './mqtt/project.js'
import { parseOptions } from './options.js'
import { DeliveryProject } from './orders/project.js'
import { busy } from './phases/busy.js'
import { capture } from './phases/capture.js'
import { cluster } from './phases/cluster.js'
import { commit } from './phases/commit.js'
import { openConsole } from './phases/console.js'
import { delay } from './phases/delay.js'
import { flood } from './phases/flood.js'
import { floor, measureFloor } from './phases/floor.js'
import { help } from './phases/help.js'
import { journeys } from './phases/journeys.js'
import { kafka } from './phases/kafka.js'
import { latency } from './phases/latency.js'
import { live } from './phases/live.js'
import { lookup } from './phases/lookup.js'
import { mqtt } from './phases/mqtt.js'
import { outage } from './phases/outage.js'
import { peers } from './phases/peers.js'
import { pgbench } from './phases/pgbench.js'
import { processors } from './phases/processors.js'
import { snapshot } from './phases/snapshot.js'
import { tenfold } from './phases/tenfold.js'
import { totals } from './phases/totals.js'
import { upserts } from './phases/upserts.js'
import { ProcessorProject } from './processors/project.js'
import { Project } from './project.js'
import { SourceProject } from './sources/project.js'
import { isolated } from './tools/isolated.js'
import { ProjectFolder } from './tools/project-folder.js'

/**
 * @typedef {object} Bench What every phase is handed.
 * @property {{ snapshot: string, changes: string }} workload The folders of its parts.
 * @property {number} scale
 * @property {number} seed
 * @property {number} repeats
 * @property {number} peerWindow In milliseconds.
 * @property {string} scratch
 * @property {() => Promise<number>} floor Measured once, on first use.
 * @property {Project} project Shared by the phases, each of which carries on from the one before.
 * @property {(name: string, storage?: { log?: object, store?: object }) => Project} newProject
 * @property {(name: string, settings: string) => ProjectFolder} newFolder
 * @property {(name: string, job: string) => ProcessorProject} newProcessor
 * @property {(name: string, url: string) => DeliveryProject} newDelivery Delivers to the PostgreSQL at `url`.
 * @property {(name: string, url: string, views?: object) => SourceProject} newSource Captures the database at `url`.
 * @property {(name: string, layout: import('./mqtt/project.js').Layout) => BrokerProject} newBroker
 * @property {<T>(options: { noDelay: boolean }, work: (broker: Broker) => Promise<T>) => Promise<T>} withMosquitto
 * @property {() => Promise<Servers>} servers Kafka and MongoDB, started on first use.
 * @property {() => Promise<Servers>} postgres Started on first use.
 * @property {(names: string[]) => Promise<Servers>} serversWith Starts those that do not run.
 * @property {(phase: string) => Promise<Figure[]>} figuresOf Measures a phase, unless that has been done.
 *
 * @typedef {object} Phase
 * @property {string} summary
 * @property {boolean} [onRequest] Runs only when it is named.
 * @property {(bench: Bench) => Promise<Figure[]>} measure Throws if a result is wrong, not if it is slow.
 */

/** In the order in which they run. @type {Record<string, Phase>} */
const PHASES = {
  help,
  floor,
  snapshot,
  live,
  latency,
  flood,
  busy,
  totals,
  console: openConsole,
  processors,
  upserts,
  delay,
  outage,
  capture,
  pgbench,
  commit,
  mqtt,
  journeys,
  kafka,
  lookup,
  cluster,
  tenfold,
  peers,
}

const options = parseOptions(Object.keys(PHASES))
const scratch = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
const exiting = new AbortController()
/** Apart from `scratch`, since the servers can be stopped only for as long as their folder is there. */
let serversFolder
let started

process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143))
process.on('exit', () => {
  exiting.abort()
  if (options.keep) console.error(`The workload and the data are kept in ${scratch}`)
  else rmSync(scratch, { recursive: true, force: true, maxRetries: 5 })
})

try {
  await runPhases(await setUp(options), options)
  await stopServers()
} catch (error) {
  console.error(`The benchmark failed. ${error.message}`)
  await stopServers()
  process.exit(1)
}

/** @param {string[]} names */
async function serversWith(names) {
  serversFolder ??= mkdtempSync(join(tmpdir(), 'millrace-bench-servers-'))
  started ??= startServers({ folder: serversFolder, names: [] })
  const running = await started
  await running.up(names)
  return running
}

async function stopServers() {
  await started?.then((running) => running.stop()).catch(() => {})
  if (serversFolder) rmSync(serversFolder, { recursive: true, force: true })
}

/**
 * @param {Options} options
 * @returns {Promise<Bench>}
 */
async function setUp({
  workload: given,
  scale,
  seed,
  repeats,
  peerWindow,
  cacheSize,
  outsideReaders,
  profile,
}) {
  const folder = given ?? join(scratch, 'workload')
  if (!given)
    await isolated(import.meta.resolve('./shop/workload.js'), 'writeWorkload', folder, { scale, seed })
  const workload = { snapshot: join(folder, 'snapshot'), changes: join(folder, 'changes') }
  const common = { cacheSize, profile, signal: exiting.signal }
  const newProject = (name, storage) =>
    new Project(join(scratch, name), { ...storage, ...common, outsideReaders })
  let floorRate
  const floor = () => (floorRate ??= measureFloor(workload.snapshot))
  const measured = {}
  const figuresOf = (name) => (measured[name] ??= PHASES[name].measure(bench))
  const bench = {
    workload,
    scale,
    seed,
    repeats,
    peerWindow,
    scratch,
    floor,
    project: newProject('shop'),
    newProject,
    newFolder: (name, settings) => new ProjectFolder(join(scratch, name), settings, common),
    newProcessor: (name, job) => new ProcessorProject(join(scratch, name), job, common),
    newDelivery: (name, url) => new DeliveryProject(join(scratch, name), url, common),
    newSource: (name, url, views) => new SourceProject(join(scratch, name), url, { ...common, views }),
    newBroker: (name, layout) => new BrokerProject(join(scratch, name), layout, common),
    withMosquitto: ({ noDelay }, work) =>
      withMosquitto({ folder: scratch, noDelay, signal: exiting.signal }, work),
    servers: () => serversWith(['kafka', 'mongodb']),
    postgres: () => serversWith(['postgres']),
    serversWith,
    figuresOf,
  }
  return bench
}

/**
 * @param {Bench} bench
 * @param {Options} options
 */
async function runPhases(bench, { only, json, workload, scale, seed, cacheSize }) {
  const say = json ? console.error : console.log
  const machine = `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}`
  const input = workload ? { workload } : { scale, seed }
  say(`${workload ?? `Scale ${scale}, seed ${seed}`}; ${machine}`)
  const phases = {}
  for (const [name, phase] of Object.entries(PHASES)) {
    if (only ? !only.includes(name) : phase.onRequest) continue
    say(`\n${name}: ${phase.summary}`)
    const figures = await bench.figuresOf(name)
    say(figureLines(figures).join('\n'))
    phases[name] = figures.map((figure) => ({ ...figure, met: meetsTarget(figure) }))
  }
  if (json) console.log(JSON.stringify({ machine, ...input, cacheSize, phases }, null, 2))
}
