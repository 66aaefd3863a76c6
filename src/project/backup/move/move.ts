// Messages are copied first, since that decides what each position becomes, and then the rows. Both can be done again,
// until the views are rebuilt from them. A record in the new store says so, and lets nobody else in until all is done.

import { mkdir, open, realpath, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { deliveriesCarrier } from '../../../deliveries/carrier.ts'
import { journeysCarrier } from '../../../journeys/carrier.ts'
import { type Clock, systemClock } from '../../../model/clock.ts'
import { type Logger, silentLogger } from '../../../model/logger.ts'
import { MillraceError } from '../../../model/problem.ts'
import { processorsCarrier } from '../../../processors/carrier.ts'
import { awaitLease } from '../../../runtime/await-lease.ts'
import { Bell } from '../../../runtime/bell.ts'
import type { Cargo, Carrier } from '../../../runtime/carrier.ts'
import type { Advance } from '../../../runtime/operation.ts'
import { counted } from '../../../runtime/operation-parts.ts'
import { Runtime } from '../../../runtime/runtime.ts'
import { runtimeCargo } from '../../../runtime/runtime-carrier.ts'
import { feedsOf, type Stage, splitBy } from '../../../runtime/stage.ts'
import type { Lease, Storage } from '../../../storage/storage.ts'
import { folderCarrier } from '../../../streams/folder/carrier.ts'
import { tablesCarrier } from '../../../tables/carrier.ts'
import { viewsCarrier } from '../../../views/stored/carrier.ts'
import type { Blueprint } from '../../blueprint.ts'
import { openStorage } from '../../open-storage.ts'
import { Project } from '../../project.ts'
import { explainFileFailure, OWNER_ONLY } from '../data-files.ts'
import { type Origin, openOrigin } from './origin.ts'
import { type MoveRecord, type MoveReport, readMove, writeMove } from './record.ts'
import { remarksOn } from './remarks.ts'
import { copyTable } from './rows.ts'
import { bringTables, tablesInTheWay } from './tables-file.ts'
import { kafkaOf, sharedTopics, signsOfUse } from './target.ts'
import { type Filled, fillTopic, passageOver } from './topics.ts'

const SCRATCH_FOLDER = 'moving'
/** Outlasts the lease of a move that has died. */
const LEASE_WAIT_MS = 10_000

export interface MoveOptions {
  readonly signal?: AbortSignal | undefined
  readonly advance?: ((advance: Advance) => void) | undefined
  readonly logger?: Logger | undefined
  readonly clock?: Clock | undefined
}

interface Parts extends MoveOptions {
  readonly project: Project
  readonly origin: Origin
  readonly folder: string
  readonly scratch: string
  readonly report: MoveReport
}

/** Fills the Kafka and MongoDB of these settings from an embedded data folder, or from a backup. */
export async function move(
  blueprint: Blueprint,
  from: string,
  folder: string,
  options: MoveOptions = {},
): Promise<MoveReport> {
  const { logger = silentLogger, clock = systemClock, signal } = options
  kafkaOf(blueprint.settings)
  const scratch = join(folder, SCRATCH_FOLDER)
  const report: MoveReport = {
    wasDone: false,
    streams: 0,
    messages: 0,
    rows: 0,
    tables: undefined,
    warnings: [],
  }
  const target = await openStorage(blueprint, folder, logger)
  const project = await Project.over(target, blueprint, folder, logger, clock)
  let [lease, origin]: [Lease?, Origin?] = []
  try {
    lease = await takeLease(target, signal)
    await rm(scratch, { recursive: true, force: true })
    await mkdir(scratch, { recursive: true, mode: OWNER_ONLY.folder })
    origin = await openOrigin(from, scratch, clock, { signal })
    await carryOut({ ...options, project, origin, folder, scratch, report })
    return report
  } catch (error) {
    throw explainFileFailure(error, folder, 'the move has stopped')
  } finally {
    await origin?.close()
    if (lease) await rm(scratch, { recursive: true, force: true }).catch(() => {})
    await project.close()
  }
}

async function carryOut(parts: Parts): Promise<void> {
  const { project, origin, folder, report } = parts
  const { storage: target } = project.context.runtime
  const found = await readMove(target)
  const earlier = found?.source === origin.id ? found : undefined
  report.wasDone = earlier?.isDone ?? false
  if (report.wasDone) return
  const record = { source: origin.id, folder: await realpath(folder), isDone: false }
  if (earlier?.copied) Object.assign(report, earlier.copied)
  else await bringOver(record, earlier, parts)
  await rebuildViews(parts)
  await writeMove(target, { ...record, isDone: true })
}

async function bringOver(record: MoveRecord, earlier: MoveRecord | undefined, parts: Parts): Promise<void> {
  const { project, origin, folder, scratch, report } = parts
  const { runtime, deliveries } = project.context
  const { storage: target, stages } = runtime
  const carriers: Carrier[] = [
    viewsCarrier(stages),
    processorsCarrier,
    deliveriesCarrier(deliveries.all),
    journeysCarrier,
    folderCarrier,
    tablesCarrier(stages),
  ]
  const streams = await streamsOf(parts)
  const kafka = kafkaOf(project.blueprint.settings)
  const obstacles = sharedTopics(streams, kafka)
  if (!earlier) obstacles.push(...(await signsOfUse(target, streams, kafka)))
  if (earlier?.folder !== record.folder) obstacles.push(...tablesInTheWay(origin.folder, folder))
  for (const carrier of carriers)
    obstacles.push(...((await carrier.obstacles?.(origin, (problem) => report.warnings.push(problem))) ?? []))
  if (obstacles.length > 0) throw new MillraceError('conflict', ...obstacles)
  await target.prepare?.(streams)
  await origin.retire()
  await writeMove(target, record)
  await copy(streams, carriers, parts)
  if (await bringTables(origin.folder, folder, scratch, target)) report.tables = folder
  report.warnings.push(...(await remarksOn(origin, project)))
  await writeMove(target, { ...record, copied: report })
}

/** Comes before any new input, as a change that met the rebuild would be backfill, and enter nobody into a journey. */
async function rebuildViews({ project, signal, advance, logger = silentLogger }: Parts): Promise<void> {
  const { storage, clock, stages } = project.context.runtime
  const views = stages.filter(({ kind }) => kind === 'view')
  if (views.length === 0) return
  advance?.({ fraction: undefined, text: 'rebuilding the views' })
  const runtime = await Runtime.open({ storage, clock, logger, stages: views, streams: [] })
  try {
    await runtime.start({ serves: false })
    await runtime.idle(signal)
    signal?.throwIfAborted()
  } finally {
    await runtime.close()
  }
}

async function copy(streams: readonly string[], carriers: readonly Carrier[], parts: Parts): Promise<void> {
  const { project, origin, scratch, report, signal, advance } = parts
  const { storage: target, stages } = project.context.runtime
  const note = (unit: 'messages' | 'rows') => (name: string, count: number) => {
    report[unit] += count
    advance?.({ fraction: undefined, text: `${counted(report[unit], unit.slice(0, -1))}, now of ${name}` })
    signal?.throwIfAborted()
  }
  const unread = await unreadOffsets(origin, stages)
  const file = await open(join(scratch, 'offsets'), 'wx+')
  try {
    const spill = { descriptor: file.fd, bytes: 0 }
    const topics = new Map<string, Filled>()
    for (const stream of streams) {
      const { retention } = project.blueprint.catalog.get(stream)
      const timedUntil = (retention && unread.get(stream)) ?? Number.POSITIVE_INFINITY
      const isCut = (origin.dropped.get(stream) ?? 0) > 0 && !retention?.compact
      const copying = { source: origin.log, target, spill, timedUntil, isCut, note: note('messages') }
      topics.set(stream, await fillTopic(stream, copying))
    }
    report.streams = (await origin.log.totals()).size
    const shardCounts = new Map(stages.map((stage) => [stage.name, shardCountOf(stage, topics)]))
    const passage = passageOver(topics, shardCounts, kafkaOf(project.blueprint.settings))
    const features: Cargo[] = []
    for (const carrier of carriers) features.push(await carrier.load(origin, passage))
    const cargoes = [runtimeCargo(origin, passage, features), ...features]
    for (const spec of origin.tables)
      await copyTable(spec, { source: origin.store, target, cargoes, note: note('rows') })
  } finally {
    await file.close()
  }
}

/** All that have had messages, and all that the project needs. */
async function streamsOf({ project, origin }: Parts): Promise<string[]> {
  const { stages } = project.context.runtime
  // The engine of the journeys reads what the published ones name.
  for (const stage of stages) await stage.refresh?.(origin.store)
  const needed = stages.flatMap((stage) => [...feedsOf(stage), ...stage.writes])
  return [
    ...new Set([...(await origin.log.totals()).keys(), ...project.blueprint.catalog.names(), ...needed]),
  ]
}

/** By stream, the first offset that some stage has yet to read. */
async function unreadOffsets(
  { log, ledger }: Origin,
  stages: readonly Stage[],
): Promise<Map<string, number>> {
  const unread = new Map<string, number>()
  for (const { name, reads } of stages) {
    const { position } = await ledger.progress(name)
    for (const stream of reads) {
      const offset = log.locate(stream, position).offsets.get(0) ?? 0
      unread.set(stream, Math.min(offset, unread.get(stream) ?? offset))
    }
  }
  return unread
}

function shardCountOf(stage: Stage, topics: ReadonlyMap<string, Filled>): number {
  return Math.max(1, ...splitBy(stage).map((stream) => topics.get(stream)?.map.counts.length ?? 1))
}

async function takeLease(target: Storage, signal: AbortSignal | undefined): Promise<Lease> {
  const patience = AbortSignal.any([AbortSignal.timeout(LEASE_WAIT_MS), ...(signal ? [signal] : [])])
  const lease = await awaitLease(target, new Bell(systemClock), 'move', patience)
  if (lease) return lease
  signal?.throwIfAborted()
  const cause = 'another move is at work on this store.'
  throw new MillraceError('conflict', { code: 'target-in-use', place: 'store', cause, fix: 'Let it finish.' })
}
