import type { Problem } from '../model/problem.ts'
import type { ByteSource } from './byte-source.ts'
import { Decoder, hasStrayBytes } from './decoder.ts'
import { DamagedGzip, unzipped } from './gzip.ts'
import type { Format } from './options.ts'
import { beginsAsJson, sniffFormat } from './sniff.ts'
import { batchesOf, type Splitter, type Unreadable } from './unreadable.ts'
import type { Upload } from './upload.ts'

export interface Beginning {
  readonly format: Format
  readonly sample: string
  /** Whether the sample is all that there is. */
  readonly isWhole: boolean
}

interface Located {
  readonly line: number
  readonly text: string
}

const SAMPLE_LENGTH = 64 * 1024
const STRAY_BYTES = 'the record holds bytes that are not UTF-8, unlike the rest. Save the file as UTF-8.'

/** One reading of an upload, from its bytes to its records, in flat memory. */
export class Reader {
  readonly #upload: Upload
  readonly #chunks: AsyncGenerator<Uint8Array>
  readonly #decoder: Decoder
  #ahead = ''
  #ended = false
  #damage: DamagedGzip | undefined

  constructor(upload: Upload, source: ByteSource, fallbackEncoding: string | undefined) {
    this.#upload = upload
    this.#chunks = unzipped(source.chunks())
    this.#decoder = new Decoder(fallbackEncoding)
  }

  /** Once all is read: what was wrong with the gzip data, if anything. */
  get damage(): string | undefined {
    return this.#damage?.message
  }

  /** Reads as much as it takes to know the format. Throws if that is none that can be read. */
  async begin(): Promise<Beginning> {
    while (!this.#ended && this.#ahead.length <= SAMPLE_LENGTH && !beginsAsJson(this.#ahead)) {
      this.#ahead += await this.#next()
    }
    const sample = this.#ahead.slice(0, SAMPLE_LENGTH)
    const isWhole = this.#ended && sample.length === this.#ahead.length
    return { format: sniffFormat(this.#upload, sample), sample, isWhole }
  }

  /** All records from the start, a few hundred at a time. */
  async *records<Item extends Located>(splitter: Splitter<Item>): AsyncGenerator<(Item | Unreadable)[]> {
    for (let text = this.#ahead; ; text = await this.#next()) {
      if (text !== '') for (const batch of batchesOf(splitter, text)) yield this.#checked(batch)
      if (this.#ended) break
    }
    let last = this.#checked(splitter.end())
    for (; splitter.hasMore; last = this.#checked(splitter.end())) yield last
    if (this.#damage) yield cutShort(last, splitter.line, this.#damage)
    else if (last.length > 0) yield last
  }

  warnings(): Problem[] {
    if (!this.#decoder.guessed) return []
    const cause = 'the text is not UTF-8, so it was read as Windows-1252.'
    const fix = "If letters came out wrong, save it as UTF-8, or set the stream's csv.encoding."
    return [{ code: 'guessed-encoding', cause, fix }]
  }

  async close(): Promise<void> {
    if (!this.#ended) await this.#chunks.return(undefined)
  }

  async #next(): Promise<string> {
    try {
      const { done, value } = await this.#chunks.next()
      if (!done) return this.#decoder.push(value)
    } catch (error) {
      if (!(error instanceof DamagedGzip)) throw error
      this.#damage = error
    }
    this.#ended = true
    return this.#decoder.end()
  }

  #checked<Item extends Located>(records: (Item | Unreadable)[]): (Item | Unreadable)[] {
    if (!this.#decoder.damaged) return records
    return records.map((record) => {
      const { line, text } = record
      return hasStrayBytes(text) ? { line, text: Buffer.from(text).toString(), fault: STRAY_BYTES } : record
    })
  }
}

/** The last record is refused with the damage, because a row that was cut short can look whole. */
function cutShort<Item extends Located>(
  last: Item[],
  line: number,
  { message }: Error,
): (Item | Unreadable)[] {
  const fault = `the gzip data is damaged here (${message}), and the rest was not read. Send an intact copy.`
  const final = last.at(-1)
  return [...last.slice(0, -1), { line: final?.line ?? line, text: final?.text ?? '', fault }]
}
