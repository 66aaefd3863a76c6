import { randomUUID } from 'node:crypto'
import { SnareFile } from '../snare/snare-file.ts'
import type { StartOptions, Workspace } from '../workspace.ts'

/** Starts a worker in which snares can be set. */
export const SNARABLE: StartOptions = {
  env: { NODE_OPTIONS: `--import ${new URL('snare-preload.js', import.meta.url)}` },
}

export interface Spot {
  readonly table: string
  readonly lane: 'live' | 'load' | 'replay'
  /** How many writes it lets pass. */
  readonly writes: number
  /** A number is that many milliseconds into the write, or its end if that is sooner. */
  readonly moment: 'before' | 'after' | number
  /** By default it catches any worker. */
  readonly pid?: number | undefined
}

/** Halts a delivery at one of its writes, so that a fault meets it at work however fast or slow the machine is. */
export class Snare extends SnareFile {
  constructor(workspace: Workspace, spot: Spot) {
    super(workspace, `${spot.table}.${spot.lane}.snare`, { ...spot, id: randomUUID() })
  }
}
