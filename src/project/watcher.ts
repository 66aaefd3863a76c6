// Polls, as the system's notices differ with the platform and the editor, and miss a link that is swapped
// and a write from outside a container.

import { basename } from 'node:path'
import { tracingFiles } from '../formats/text-file.ts'
import type { Clock } from '../model/clock.ts'
import { sleep } from '../runtime/bell.ts'
import { changed, type Looks, lookAt, touched } from './file-looks.ts'

/** Files must also rest for this long, so that a save in several steps, or of several files, is one edit. */
const POLL_MS = 200

/** What some files gave, all of which stood still while they were read. */
export interface Version<Result> {
  readonly files: Looks
  readonly outcome: PromiseSettledResult<Result>
}

export interface Edit<Result> {
  /** The files whose content is not what it was at the last edit, or else not what runs. */
  readonly files: readonly string[]
  /** Undefined if all is as in the version that runs. */
  readonly version: Version<Result> | undefined
}

/** Loads a project again when the files that it was made from change. Its waits throw once the signal aborts. */
export class Watcher<Result> {
  readonly #load: () => Promise<Result>
  readonly #clock: Clock
  readonly #signal: AbortSignal
  #running: Looks = new Map()
  /** The files of the version that runs and of the last attempt, as they were when last dealt with. */
  #seen: Looks = new Map()
  #latest: Looks = new Map()

  constructor(load: () => Promise<Result>, clock: Clock, signal: AbortSignal) {
    this.#load = load
    this.#clock = clock
    this.#signal = signal
  }

  /** Loads and adopts the first version, or throws its problems. */
  async begin(): Promise<Result> {
    const version = await this.#attempt()
    if (version.outcome.status === 'rejected') throw version.outcome.reason
    this.adopt(version)
    return version.outcome.value
  }

  /** Says which version runs. */
  adopt({ files }: Version<Result>): void {
    this.#running = files
    this.#seen = files
  }

  /** After a version that was not adopted, saving a file as it is counts too: the cause may have lain elsewhere. */
  async nextEdit(): Promise<Edit<Result>> {
    for (;;) {
      const seen = this.#seen
      let now: Looks
      do now = await this.#poll(seen)
      while (touched(seen, now).length === 0)
      this.#seen = now = await this.#rest(now)
      const [edited, differing] = [changed(seen, now), changed(this.#running, now)]
      if (differing.length === 0) {
        this.#seen = only(now, this.#running)
        if (edited.length > 0) return { files: edited, version: undefined }
        continue
      }
      const version = await this.#attempt()
      this.#signal.throwIfAborted()
      if (version.outcome.status === 'rejected' || contentOf(version.files) !== contentOf(this.#running))
        return { files: edited.length > 0 ? edited : differing, version }
      this.adopt(version)
    }
  }

  /** Only a load shows which files it needs. So it counts only if each was looked at before, and is the same after. */
  async #attempt(): Promise<Version<Result>> {
    for (const known = new Set(this.#seen.keys()); ; ) {
      const before = this.#look(known)
      const needed = new Set<string>()
      const [outcome] = await Promise.allSettled([tracingFiles(needed, this.#load)])
      const files = this.#look(needed)
      if (touched(files, before).length === 0) {
        this.#seen = new Map([...only(before, this.#running), ...files])
        return { files, outcome }
      }
      for (const path of needed) known.add(path)
      if (known.size === before.size) await this.#rest(files)
    }
  }

  async #rest(looks: Looks): Promise<Looks> {
    for (let last = looks; ; ) {
      const now = await this.#poll(last)
      if (touched(last, now).length === 0) return now
      last = now
    }
  }

  async #poll(looks: Looks): Promise<Looks> {
    await sleep(this.#clock, POLL_MS, this.#signal)
    this.#signal.throwIfAborted()
    return this.#look(looks.keys())
  }

  #look(paths: Iterable<string>): Looks {
    this.#latest = lookAt(paths, this.#latest, this.#clock.monotonicMs())
    return this.#latest
  }
}

function only(looks: Looks, wanted: Looks): Looks {
  return new Map([...looks].filter(([path]) => wanted.has(path)))
}

/** Without the folders, since a swapped link brings the same files under other paths. */
function contentOf(looks: Looks): string {
  return JSON.stringify([...looks].map(([path, { digest }]) => [basename(path), digest]))
}
