import { MillraceError } from '../../model/problem.ts'
import { Recent } from '../../runtime/recent.ts'
import type { SnapshotProgress, Surroundings, TaskReport } from '../../runtime/stage.ts'
import { askFor, Requests } from '../requests.ts'
import { briefly } from './briefly.ts'
import type { Capture } from './capture.ts'
import type { Backlog } from './database.ts'
import { lostPosition } from './lost-position.ts'
import { StateRows, type TableState } from './state.ts'

const PATIENCE_MS = 2000
/** Scrapes and consoles ask often, and each answer costs a connection. */
const BACKLOG_AGE_MS = 2000

/** What `status` shows of a capture. It asks the server itself, as its log grows most while no `run` is at work. */
export function reporterOf(capture: Capture): (surroundings: Surroundings) => Promise<TaskReport> {
  let recent: Recent<Backlog> | undefined
  return async ({ store, clock }) => {
    const rows = await StateRows.open(store, capture)
    // Read first: the commit that removes a request also makes its tables wait.
    const requests = await (await Requests.open(store, capture.name)).waiting()
    const [{ id, position } = {}, followed] = await Promise.all([rows.source(), rows.followed()])
    const snapshots = [...followed].map(([stream, state]) =>
      progressOf(stream, askFor(requests, state.label) ? { ...state, phase: 'waiting', rows: 0 } : state),
    )
    if (position === undefined) return { snapshots }
    recent ??= new Recent(clock, BACKLOG_AGE_MS)
    const ask = (): Promise<Backlog> =>
      briefly(capture, id, PATIENCE_MS, (database) => database.backlog(position)).catch(unknownBacklog)
    const { bytes, warnings, isLost } = await recent.get('backlog', ask)
    const isStuck = isLost && snapshots.some(({ state }) => state !== 'waiting')
    const loss = isStuck
      ? [lostPosition(capture.name, 'the server no longer has the log from where it was last read.')]
      : []
    return { snapshots, retainedBytes: bytes, warnings: [...loss, ...warnings] }
  }
}

function progressOf(stream: string, { label, phase, rows, rowsEstimate }: TableState): SnapshotProgress {
  const isUnderWay = phase === 'sweeping' || (phase === 'reading' && rows > 0)
  const state = phase === 'done' ? 'done' : isUnderWay ? 'reading' : 'waiting'
  const estimate = state === 'done' || rowsEstimate === undefined ? undefined : Math.round(rowsEstimate)
  return { table: label, stream, state, rows, rowsEstimate: estimate }
}

function unknownBacklog(error: unknown): Backlog {
  if (!(error instanceof MillraceError)) throw error
  return { bytes: undefined, warnings: error.problems }
}
