import { readdirSync, readFileSync } from 'node:fs'
import type { Rig } from './rig/rig.ts'

const MIB = 2 ** 20

export type Usage = Record<'memory, MiB' | 'file handles' | 'disk, MiB', number>

/** How far the last third of a soak may lie above the middle one. */
const ALLOWED: Record<keyof Usage, (middle: number) => number> = {
  'memory, MiB': (middle) => 1.1 * middle,
  'file handles': (middle) => middle + 2,
  'disk, MiB': (middle) => 1.05 * middle,
}

export interface Trend {
  readonly measure: string
  /** The medians of the thirds, which pass over the teeth of collections and checkpoints. */
  readonly first: number
  readonly middle: number
  readonly last: number
  readonly peak: number
  readonly isLevel: boolean
}

/** Of all workers together. */
export function usageOf({ workers, disk }: Rig): Usage {
  const total = (read: (folder: string) => number): number =>
    workers.reduce((sum, { pid }) => sum + read(`/proc/${pid}`), 0)
  const residentKib = (folder: string): number =>
    Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`${folder}/status`, 'utf8'))?.[1])
  return {
    'memory, MiB': inMib(1024 * total(residentKib)),
    'file handles': total((folder) => readdirSync(`${folder}/fd`).length),
    'disk, MiB': inMib(disk.usedBytes),
  }
}

export function trendsOf(samples: readonly Usage[]): Trend[] {
  return Object.entries(ALLOWED).map(([measure, allowed]) => {
    const values = samples.map((sample) => sample[measure as keyof Usage])
    const third = values.length / 3
    const [first, middle, last] = [0, 1, 2].map((at) => median(values.slice(at * third, (at + 1) * third)))
    return { measure, first, middle, last, peak: Math.max(...values), isLevel: last <= allowed(middle) }
  })
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]
}

function inMib(bytes: number): number {
  return Math.round((10 * bytes) / MIB) / 10
}
