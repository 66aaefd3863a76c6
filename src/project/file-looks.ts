import { createHash } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'

/** A file system may give two writes the same time, if they are this close. */
const TIME_GRAIN_MS = 2000
/** Of a larger file, the stamp stands for the content. */
const DIGEST_BYTES_MAX = 2 ** 24

/** A file at one moment. */
export interface Look {
  /** Differs after a save, also one that changes nothing. */
  readonly stamp: string
  /** Differs only with the content. */
  readonly digest: string
  /** From when on the same stamp means the same content. Undefined once it does. */
  readonly doubtedUntilMs?: number | undefined
}

/** Also of a file that cannot be read, which the load will tell of. */
const ABSENT: Look = { stamp: '', digest: '' }

/** By absolute path. */
export type Looks = ReadonlyMap<string, Look>

/** Follows links. It reads only the files of which the `earlier` looks may no longer hold. */
export function lookAt(paths: Iterable<string>, earlier: Looks, nowMs: number): Looks {
  return new Map([...paths].map((path) => [path, lookAtFile(path, earlier.get(path), nowMs)]))
}

/** The files of `looks` that have been saved, made or removed by the time of `later`. */
export function touched(looks: Looks, later: Looks): string[] {
  return differing(looks, later, (look) => `${look?.stamp} ${look?.digest}`)
}

/** Those of them whose content is another. */
export function changed(looks: Looks, later: Looks): string[] {
  return differing(looks, later, (look) => look?.digest)
}

function differing(looks: Looks, later: Looks, aspect: (look: Look | undefined) => unknown): string[] {
  return [...looks].flatMap(([path, look]) => (aspect(look) === aspect(later.get(path)) ? [] : [path]))
}

function lookAtFile(path: string, earlier: Look | undefined, nowMs: number): Look {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false })
    if (!stats?.isFile()) return ABSENT
    const stamp = [stats.dev, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join()
    const untilMs = earlier?.stamp === stamp ? earlier.doubtedUntilMs : nowMs + TIME_GRAIN_MS
    if (untilMs === undefined) return earlier as Look
    const digest =
      stats.size > DIGEST_BYTES_MAX ? stamp : createHash('sha256').update(readFileSync(path)).digest('hex')
    return { stamp, digest, doubtedUntilMs: nowMs < untilMs ? untilMs : undefined }
  } catch {
    return ABSENT
  }
}
