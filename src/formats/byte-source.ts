import { randomUUID } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { type FileHandle, open, stat, unlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { MillraceError, messageOf } from '../model/problem.ts'
import type { Content, Upload } from './upload.ts'

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>

/** Small enough that the records of one chunk are handled in a few milliseconds. */
export const CHUNK_BYTES = 64 * 1024
const READ_BYTES = { min: 4096, max: 16 * CHUNK_BYTES }
const SPOOL_MEMORY_BYTES = 2 ** 20

/** The bytes of an upload, which can be read a second time even if they come from a stream. */
export class ByteSource {
  readonly size: number | undefined
  /** Whether the bytes may pause for a long time, as in a pipe. */
  readonly live: boolean
  /** How far the current reading has come. */
  bytesRead = 0
  readonly #content: Content
  #spool: Spool | undefined
  #readings = 0

  private constructor(content: Content, size: number | undefined, live: boolean) {
    this.#content = content
    this.size = size
    this.live = live
    if (live) this.#spool = new Spool()
  }

  static async of({ content, size }: Upload): Promise<ByteSource> {
    if (content instanceof Uint8Array) return new ByteSource(content, content.length, false)
    if (Symbol.asyncIterator in content) return new ByteSource(content, size, true)
    const stats = await stat(content.path).catch((error) => {
      throw cannotRead(content.path, error.code === 'ENOENT' ? 'there is no such file' : messageOf(error))
    })
    if (stats.isDirectory()) throw cannotRead(content.path, 'it is a folder')
    return new ByteSource(content, stats.isFile() ? stats.size : undefined, !stats.isFile())
  }

  /** A second reading may begin once the first has ended, unless `close` came between them. */
  async *chunks(): AsyncGenerator<Uint8Array> {
    const copy = this.#readings++ > 0 ? this.#spool : undefined
    this.bytesRead = 0
    for await (const whole of copy?.chunks() ?? chunksOf(this.#content, this.size)) {
      if (!copy && this.#spool) await this.#spool.add(whole)
      for (let at = 0; at < whole.length; at += CHUNK_BYTES) {
        const chunk = whole.subarray(at, at + CHUNK_BYTES)
        this.bytesRead += chunk.length
        yield chunk
      }
    }
  }

  /** Gives up the copy that a second reading would need. A reading in progress goes on. */
  async close(): Promise<void> {
    const spool = this.#spool
    this.#spool = undefined
    if (spool) await spool.close()
  }
}

function chunksOf(content: Content, size: number | undefined): Chunks {
  if (content instanceof Uint8Array) return [content]
  return Symbol.asyncIterator in content ? content : fileChunks(content.path, size)
}

async function* fileChunks(path: string, size = READ_BYTES.max): AsyncGenerator<Uint8Array> {
  // With many small files, full buffers would keep the garbage collector busy.
  const highWaterMark = Math.min(READ_BYTES.max, Math.max(READ_BYTES.min, size))
  try {
    yield* createReadStream(path, { highWaterMark })
  } catch (error) {
    throw cannotRead(path, messageOf(error))
  }
}

function cannotRead(path: string, why: string): MillraceError {
  const fix = 'Give the path of a file that you may read.'
  return new MillraceError('usage', { code: 'unreadable-file', cause: `cannot read ${path}: ${why}.`, fix })
}

/** A copy of a stream: its end in memory, and what came before in a temporary file. */
class Spool {
  #file: FileHandle | undefined
  #recent: Uint8Array[] = []
  #recentBytes = 0

  async add(chunk: Uint8Array): Promise<void> {
    this.#recent.push(chunk)
    this.#recentBytes += chunk.length
    if (this.#recentBytes < SPOOL_MEMORY_BYTES) return
    this.#file ??= await namelessFile()
    await this.#file.appendFile(Buffer.concat(this.#recent.splice(0)))
    this.#recentBytes = 0
  }

  async *chunks(): AsyncGenerator<Uint8Array> {
    if (this.#file) yield* this.#file.createReadStream({ start: 0, autoClose: false })
    yield* this.#recent
  }

  async close(): Promise<void> {
    await this.#file?.close()
  }
}

/** Has no name from the start, so that not even a crash leaves it behind. */
async function namelessFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `millrace-${randomUUID()}`)
  const file = await open(path, 'wx+', 0o600)
  await unlink(path)
  return file
}
