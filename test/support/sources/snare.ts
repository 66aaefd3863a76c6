import { randomUUID } from 'node:crypto'
import { SnareFile } from '../snare/snare-file.ts'
import type { StartOptions, Workspace } from '../workspace.ts'

const FILE = 'source.snare'

/** Starts a worker in which a snare can be set. */
export const SNARABLE: StartOptions = {
  env: { NODE_OPTIONS: `--import ${new URL('snare-preload.js', import.meta.url)}` },
}

export interface Spot {
  /** It counts the steps that have a message for this stream, with `holding` in its payload. */
  readonly stream: string
  readonly holding: string
  /** How many of them it lets pass. */
  readonly steps?: number
  /** The step is slow, so that what the source does only now and then is due in it, and has time to take effect. */
  readonly slowMs?: number
}

/** Halts a source just before a commit, so that a fault meets it at work however fast or slow the machine is. */
export class Snare extends SnareFile {
  constructor(workspace: Workspace, spot: Spot) {
    // One snare may be set while the last still holds.
    const id = randomUUID()
    super(workspace, FILE, { ...spot, id }, `${FILE}.${id}`)
  }
}
