import { MillraceError, type Problem } from '../../../model/problem.ts'
import { counted } from '../../../runtime/operation-parts.ts'
import type { Runtime } from '../../../runtime/runtime.ts'
import type { Stage } from '../../../runtime/stage.ts'
import { TemporaryDatabase } from '../../../runtime/verify/temporary-database.ts'
import type { Findings, Verifying } from '../../../runtime/verify/verifier.ts'
import type { Lease } from '../../../storage/storage.ts'
import type { Table } from '../../../storage/store.ts'
import { documentKey } from '../../stored/document-row.ts'
import type { Tables } from '../../stored/tables.ts'
import type { View } from '../../view.ts'
import { openBuilt } from '../built.ts'
import { Auditor, type Case, type Ruling } from './audit.ts'
import { awaitOrders, awaitRecovery, hasOrders } from './await-orders.ts'
import { DocumentJudge } from './documents.ts'
import { Follower, Overtaken } from './follower.ts'
import { judgeRecord } from './records.ts'
import { Reporter } from './reporter.ts'
import { auditTotals } from './totals.ts'
import { Truth } from './truth.ts'

const BEGINNINGS_MAX = 3

export interface Checking {
  readonly view: View
  readonly runtime: Runtime
  readonly documentBytesMax: number
  readonly findings: Findings
  readonly verifying: Verifying
}

export async function checkView(checking: Checking): Promise<void> {
  const { view, runtime, findings, verifying } = checking
  for (const { stage, ...problem } of await runtime.catchUp([view.name], verifying.signal)) {
    if (stage === view.name) findings.leaveOpen(problem)
    else findings.notes.push(problem)
  }
  verifying.signal?.throwIfAborted()
  const tables = await openBuilt(view, runtime.storage.store)
  const isPaused = verifying.repairs && (await runtime.ledger.isPaused(view.name))
  const lease = verifying.repairs && !isPaused ? await repairLease(checking) : undefined
  try {
    // An earlier repair's correction of a running total would otherwise be ordered again.
    if (lease && (await hasOrders(view.name, runtime)))
      await awaitOrders(view.name, runtime, verifying.signal)
    await checkTables(checking, tables, lease !== undefined)
  } finally {
    await lease?.release()
  }
  if (isPaused && findings.total > 0) {
    const cause = `"${view.name}" is paused, and only its own worker mends it.`
    findings.leaveOpen({ code: 'not-repaired', cause, fix: `Run \`millrace resume ${view.name}\`.` })
  }
}

/** Two repairs at once would both correct a running total. */
async function repairLease({ view, runtime }: Checking): Promise<Lease> {
  const lease = await runtime.storage.tryLease(`repair-${view.name}`)
  if (lease) return lease
  const cause = `another \`verify --repair\` is at work on "${view.name}".`
  throw new MillraceError('conflict', { code: 'being-repaired', cause, fix: 'Wait for it to end.' })
}

async function checkTables(checking: Checking, tables: Tables, repairs: boolean): Promise<void> {
  const { view, runtime, verifying } = checking
  const stage = runtime.stages.find(({ name }) => name === view.name) as Stage
  for (let beginnings = 1, hasBegun = false; ; beginnings++) {
    const scratch = new TemporaryDatabase()
    try {
      const truth = new Truth(view, scratch)
      const follower = new Follower({ view, stage, tables, runtime }, truth, verifying)
      await follower.begin()
      hasBegun = true
      const auditor = new Auditor(truth, follower, scratch, verifying.signal)
      const reporter = new Reporter(view, runtime, verifying.signal, checking.findings, repairs)
      if (follower.borrowed.length > 0) checking.findings.notes.push(partialHistory(follower.borrowed))
      return await auditAll(checking, { tables, truth, follower, auditor, reporter })
    } catch (error) {
      if (!(error instanceof Overtaken) || hasBegun || beginnings === BEGINNINGS_MAX) throw error
    } finally {
      scratch.close()
    }
  }
}

interface Parts {
  readonly tables: Tables
  readonly truth: Truth
  readonly follower: Follower
  readonly auditor: Auditor
  readonly reporter: Reporter
}

/** Each kind is mended before the next is read, as the worker makes totals and documents from those before. */
async function auditAll(
  { view, runtime, documentBytesMax, findings, verifying }: Checking,
  parts: Parts,
): Promise<void> {
  const { tables, truth, follower, auditor, reporter } = parts
  const advance = (noun: string) => (): void =>
    verifying.advance({ fraction: undefined, text: `${counted(auditor.checked, noun)} checked` })
  let restless = 0
  for (const node of view.nodes) {
    const judge = (each: Case): Ruling => judgeRecord(node, each, reporter)
    const inspection = { table: tables.of(node), sources: [{ prefix: '', node }], judge }
    restless += await auditor.auditTable(inspection, advance('record'))
  }
  await reporter.mendWaiting()
  for (const edge of view.edges.filter(({ totals }) => totals))
    restless += await auditTotals(edge, { ...parts, table: tables.totals as Table })
  await reporter.mendWaiting()
  if (follower.hasMetFailure && reporter.hasOrdered) await awaitRecovery(view.name, runtime, verifying.signal)
  await follower.turnToDocuments()
  const documents = new DocumentJudge(view, documentBytesMax, truth, reporter)
  const sources = view.heads.map((node) => ({ prefix: documentKey(node.id, ''), node }))
  const inspection = { table: tables.documents, sources, judge: documents.judge.bind(documents) }
  auditor.checked = 0
  restless += await auditor.auditTable(inspection, advance('document')).finally(() => {
    findings.checked = auditor.checked
  })
  await reporter.mendWaiting()
  const heldBack = documents.heldBack()
  if (heldBack) findings.leaveOpen(heldBack)
  if (restless > 0) {
    const cause = `${counted(restless, 'record, total or document', 'records, totals or documents')} changed at every look, and went unchecked.`
    findings.notes.push({ code: 'kept-changing', cause, fix: 'Verify again at a quieter time.' })
  }
}

function partialHistory(streams: readonly string[]): Problem {
  const names = streams.map((name) => `"${name}"`).join(', ')
  return {
    code: 'partial-history',
    cause: `a part of the history of ${names} is gone. For that part, the view's own records were taken as true.`,
  }
}
