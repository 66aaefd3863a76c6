const NEWLINE = 0x0a
const CLOSE_BRACE = 0x7d
const WORD = 4
const SPARE_BYTES = 2 ** 16

/** Text that recurs in every line, and is therefore copied a word at a time. */
export class Label {
  readonly length: number
  readonly words: Int32Array

  constructor(text: string) {
    const padded = Buffer.from(text + ' '.repeat(WORD - 1))
    this.length = Buffer.byteLength(text)
    this.words = Int32Array.from({ length: padded.length / WORD }, (_, at) => padded.readInt32LE(at * WORD))
  }
}

/** JSON objects as bytes, one a line. The caller writes each but for its closing brace. */
export class Lines {
  /** Of the lines that are ended. */
  length = 0
  #bytes: Buffer
  #view: DataView

  constructor(lengthExpected: number) {
    this.#bytes = Buffer.allocUnsafeSlow(lengthExpected + SPARE_BYTES)
    this.#view = new DataView(this.#bytes.buffer)
  }

  /** Makes room for `more` bytes after the first `used`, and gives the place to write them. */
  reserve(used: number, more: number): Buffer {
    if (used + more + WORD > this.#bytes.length) {
      const larger = Buffer.allocUnsafeSlow(2 * (used + more))
      this.#bytes.copy(larger, 0, 0, used)
      this.#bytes = larger
      this.#view = new DataView(larger.buffer)
    }
    return this.#bytes
  }

  /** Gives the end of the label. A few bytes after that are overwritten. */
  label({ words, length }: Label, to: number): number {
    const view = this.#view
    for (let at = 0; at < words.length; at++) view.setInt32(to + at * WORD, words[at] as number, true)
    return to + length
  }

  endLine(at: number): void {
    this.#bytes[at] = CLOSE_BRACE
    this.#bytes[at + 1] = NEWLINE
    this.length = at + 2
  }

  texts(): string[] {
    return this.length === 0 ? [] : this.#bytes.toString('utf8', 0, this.length - 1).split('\n')
  }
}
