import { createReadStream } from 'node:fs'
import { open, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { STORAGE_FILE } from '../../storage/sqlite/data-folder.ts'
import { packageInfo } from '../package-info.ts'
import { DATA_FILES, formatOf, OWNER_ONLY } from './data-files.ts'
import { damaged, FIRST_LINE, Framer, Frames, foreign, newer, PIECE_BYTES } from './frames.ts'

export interface Manifest {
  /** When it was taken, as an ISO time. */
  readonly time: string
  /** The release that wrote it. */
  readonly millrace: string
  readonly files: readonly { readonly name: string; readonly bytes: number }[]
}

export interface Watching {
  readonly signal?: AbortSignal | undefined
  readonly advance?: ((fraction: number) => void) | undefined
}

export async function manifestOf(
  folder: string,
  names: readonly string[],
  timeMs: number,
): Promise<Manifest> {
  const files = names.map(async (name) => ({ name, bytes: (await stat(join(folder, name))).size }))
  return {
    time: new Date(timeMs).toISOString(),
    millrace: packageInfo.version,
    files: await Promise.all(files),
  }
}

/** The bytes of a backup of these files, which nobody may change meanwhile. */
export async function* pack(folder: string, manifest: Manifest, watching: Watching): AsyncGenerator<Buffer> {
  const framer = new Framer()
  yield FIRST_LINE
  yield await framer.frameOf(Buffer.from(JSON.stringify(manifest)))
  const note = meter(manifest, watching)
  for (const { name } of manifest.files) {
    for await (const piece of createReadStream(join(folder, name), { highWaterMark: PIECE_BYTES })) {
      note(piece)
      yield await framer.frameOf(piece)
    }
  }
}

/** Writes a backup's files into a folder, and syncs them. They may be used only if it resolves. */
export async function unpack(
  path: string,
  into: string,
  watching: Watching,
): Promise<Manifest & { readonly checksum: string }> {
  const frames = await Frames.open(path)
  try {
    const manifest = manifestIn(await frames.next(), path)
    const note = meter(manifest, watching)
    for (const { name, bytes } of manifest.files) {
      const file = await open(join(into, name), 'wx', OWNER_ONLY.file)
      try {
        for (let left = bytes; left > 0; ) {
          const piece = await frames.next()
          if (piece.length > left) throw damaged(path, `${name} is longer than it should be`)
          note(piece)
          await file.writeFile(piece)
          left -= piece.length
        }
        await file.sync()
      } finally {
        await file.close()
      }
      await checkData(join(into, name), name, manifest, path)
    }
    return { ...manifest, checksum: await frames.end() }
  } finally {
    await frames.close()
  }
}

/** Is shown each piece, and throws once the signal has aborted. */
function meter({ files }: Manifest, { signal, advance }: Watching): (piece: Buffer) => void {
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0)
  let done = 0
  return ({ length }) => {
    signal?.throwIfAborted()
    done += length
    advance?.(done / total)
  }
}

/** Only the names of data files are taken, so that no backup chooses a path. */
function manifestIn(text: Buffer, path: string): Manifest {
  try {
    const manifest: Manifest = JSON.parse(text.toString())
    const names = new Set(manifest.files.map(({ name }) => name))
    const isSound =
      [manifest.time, manifest.millrace].every((text) => typeof text === 'string') &&
      manifest.files.every(({ name, bytes }) => DATA_FILES.has(name) && Number.isSafeInteger(bytes)) &&
      names.size === manifest.files.length &&
      names.has(STORAGE_FILE)
    if (isSound) return manifest
  } catch {
    // Told below.
  }
  throw foreign(path)
}

async function checkData(copy: string, name: string, { millrace }: Manifest, path: string): Promise<void> {
  const [found, known] = [await formatOf(copy), DATA_FILES.get(name)]
  if (found.applicationId !== known?.applicationId) throw foreign(path)
  if (found.version === known.version) return
  const cause = `Millrace ${millrace} wrote its ${name} in format ${found.version}, and this one reads format ${known.version}.`
  throw newer(path, cause)
}
