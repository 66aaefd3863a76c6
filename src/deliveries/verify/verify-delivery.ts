import { resolve } from 'node:path'
import { MillraceError } from '../../model/problem.ts'
import { counted } from '../../runtime/operation-parts.ts'
import type { Runtime } from '../../runtime/runtime.ts'
import type { Stage } from '../../runtime/stage.ts'
import type { Findings, Verifying } from '../../runtime/verify/verifier.ts'
import type { Audit } from '../audit.ts'
import type { Delivery } from '../delivery.ts'
import { stopAtFault } from '../destination.ts'
import { storedEpoch } from '../epoch.ts'
import { historyOf } from '../loads/history.ts'
import { Loads, type Schedule } from '../loads/loads.ts'
import { openDestination } from '../open-destination.ts'
import { openStateTable, StateRow } from '../state.ts'
import { Check, requireNoLoad } from './check.ts'
import { Judge } from './judge.ts'
import { Mender } from './mender.ts'
import { Mirror } from './mirror.ts'
import { Scratch } from './scratch.ts'

/** Compares an upsert's table with its stream, over a connection of its own. */
export async function verifyDelivery(
  delivery: Delivery,
  schedule: Schedule,
  runtime: Runtime,
  findings: Findings,
  verifying: Verifying,
): Promise<void> {
  const { name, stream, settings } = delivery
  const { storage, clock } = runtime
  const { store, log } = storage
  const { fingerprint, admit } = runtime.stages.find((stage) => stage.name === name) as Stage
  for (const obstacle of await runtime.catchUp([name], verifying.signal)) findings.leaveOpen(obstacle)
  const [table, loads] = [await openStateTable(store), await Loads.open(store, schedule)]
  await requireNoLoad(loads, name)
  const history = await historyOf(stream, log, clock.nowMs())
  const epoch = await storedEpoch(delivery, table)
  const hasRun = (await runtime.ledger.progress(name)).fingerprint === fingerprint
  if (
    !hasRun ||
    epoch?.stream !== stream.name ||
    epoch.origin !== log.locate(stream.name, history.end).origin
  ) {
    const cause = `"${name}" has yet to run as it is now defined, so there is nothing to compare.`
    throw new MillraceError('conflict', { code: 'not-delivered', cause })
  }
  const { known } = (await StateRow.open(delivery, table, 0)).state
  const destination = await openDestination(delivery, {
    clock,
    timeoutMs: settings.timeout,
    stopping: verifying.signal,
  })
  const scratch = new Scratch()
  try {
    stopAtFault(await destination.inspect())
    const mirror = new Mirror({ delivery, epoch, log, admit, scratch, known, verifying }, history)
    await mirror.catchUp()
    const audit = destination.audit?.(mirror.key) as Audit
    const isShared = schedule.deliveries.some(
      (other) => other !== delivery && tableOf(other) === tableOf(delivery),
    )
    const judge = new Judge(delivery, mirror, epoch, isShared)
    const mender = verifying.repairs ? new Mender(destination, audit, known) : undefined
    await new Check({
      delivery,
      runtime,
      loads,
      audit,
      scratch,
      mirror,
      judge,
      mender,
      known,
      findings,
      verifying,
    }).run()
    await noteQueue(name, runtime, findings)
  } finally {
    scratch.close()
    await destination.close()
  }
}

/** The same for deliveries that write to one table, also as different users. */
function tableOf({ connection: { settings, folder }, target }: Delivery): string {
  const path = 'path' in settings && resolve(folder, settings.path)
  const server = 'url' in settings && settings.url?.replace(/^[^/]*\/\/(?:[^/]*@)?|\?.*/g, '')
  const database = 'database' in settings && settings.database
  return JSON.stringify([
    path,
    server,
    database,
    target.table.toLowerCase().replace(/^(?:public|main)\./, ''),
  ])
}

async function noteQueue(name: string, { queue }: Runtime, findings: Findings): Promise<void> {
  const [count = 0] = await queue.count([name])
  if (count === 0) return
  findings.notes.push({
    code: 'queued-rows',
    cause: `the replay queue holds ${counted(count, 'change')} that the table has not taken.`,
    fix: `See \`millrace errors --stage ${name}\`.`,
  })
}
