import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { mkdirSync, rmSync, statfsSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { onTestFinished } from 'vitest'
import { Running } from '../../support/workspace.ts'

const SIZE = '256m'
const BALLAST = 'ballast'
const EMPTY_WALS = fileURLToPath(new URL('empty-wals.js', import.meta.url))
const NAMESPACES = ['--user', '--mount']

/** A small disk in memory, which only the processes that are started through `enter` see. */
export class Disk {
  readonly folder: string
  readonly #holder: ChildProcess

  private constructor(folder: string, holder: ChildProcess) {
    this.folder = folder
    this.#holder = holder
  }

  /** It ends with the test, or with this process, whose end closes the holder's input. */
  static async mount(folder: string): Promise<Disk> {
    mkdirSync(folder)
    const script = `mount -t tmpfs -o size=${SIZE} tmpfs "$0" && echo mounted && exec cat`
    const holder = new Running(
      spawn('unshare', [...NAMESPACES, '--map-root-user', 'sh', '-c', script, folder]),
    )
    onTestFinished(async () => void (await holder.stop()))
    await holder.printed(/mounted/).catch((cause) => {
      throw new Error('The fault runs need Linux, util-linux and leave to make user namespaces.', { cause })
    })
    return new Disk(folder, holder.child)
  }

  /** Goes in front of a command, which then takes the place of `nsenter` under the same pid. */
  get enter(): string[] {
    return ['nsenter', `--target=${this.#holder.pid}`, ...NAMESPACES, '--preserve-credentials']
  }

  get dataFolder(): string {
    return join(this.folder, 'data')
  }

  get usedBytes(): number {
    const { blocks, bfree, bsize } = statfsSync(this.#fromOutside)
    return (blocks - bfree) * bsize
  }

  /** Takes all the room that is left, also that which SQLite has in hand. */
  async fill(): Promise<void> {
    const [program, ...args] = [...this.enter, process.execPath, EMPTY_WALS, this.dataFolder]
    await promisify(execFile)(program, args)
    const chunk = Buffer.alloc(4 * 2 ** 20)
    const ballast = await open(join(this.#fromOutside, BALLAST), 'a')
    try {
      // Bounded, so that not even a wrong path could fill a real disk.
      for (let left = Number.parseInt(SIZE, 10) * 2 ** 20; left >= 0; left -= chunk.length)
        await ballast.write(chunk)
      throw new Error(`${this.folder} holds more than ${SIZE}.`)
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error
    } finally {
      await ballast.close()
    }
  }

  free(): void {
    rmSync(join(this.#fromOutside, BALLAST), { force: true })
  }

  get #fromOutside(): string {
    return `/proc/${this.#holder.pid}/root${this.folder}`
  }
}
