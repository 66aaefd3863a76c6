import { isAscii, isUtf8 } from 'node:buffer'
import { TextDecoder } from 'node:util'

/** The characters of UTF-8 beyond ASCII (RFC 3629, section 4), over bytes that were read as Latin-1. */
const TAIL = '[\\x80-\\xbf]'
const CHARACTER = [
  `[\\xc2-\\xdf]${TAIL}`,
  `(?:\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]${TAIL})${TAIL}`,
  `(?:\\xf0[\\x90-\\xbf]|\\xf4[\\x80-\\x8f]|[\\xf1-\\xf3]${TAIL})${TAIL}{2}`,
].join('|')
const CHARACTER_OR_STRAY = new RegExp(`${CHARACTER}|[\\x80-\\xff]`, 'g')
const BEGINS_WITH_CHARACTER = new RegExp(`^(?:${CHARACTER})`)

/** Stands for a byte that is not UTF-8. Half a surrogate pair is in no real text. */
const STRAY = '\udc00'

const MARK_BYTES = 4
const VOTE_BYTES = 64 * 1024
const NO_BYTES = Buffer.alloc(0)

export function hasStrayBytes(text: string): boolean {
  return !text.isWellFormed()
}

/**
 * Turns bytes into text, finding the encoding on the way: UTF-16 by its first bytes, and otherwise UTF-8
 * or the fallback, once there is more than ASCII. How the bytes are divided makes no difference.
 */
export class Decoder {
  /** Whether the text was taken for Windows-1252 for want of a setting. */
  guessed = false
  /** Whether any of the text so far `hasStrayBytes`. */
  damaged = false
  readonly #fallback: string | undefined
  #encoding: 'unknown' | 'ascii' | 'utf-8' | TextDecoder = 'unknown'
  #heldBytes: Buffer = NO_BYTES
  #heldText = ''

  constructor(fallback: string | undefined) {
    this.#fallback = fallback
  }

  /** The text ends with a carriage return only at the very end, so that no CRLF is cut in two. */
  push(chunk: Uint8Array): string {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
    const joined = this.#heldBytes.length > 0 ? Buffer.concat([this.#heldBytes, bytes]) : bytes
    const text = this.#heldText + this.#decode(joined, false)
    this.#heldText = text.endsWith('\r') ? '\r' : ''
    return this.#heldText ? text.slice(0, -1) : text
  }

  end(): string {
    return this.#heldText + this.#decode(this.#heldBytes, true)
  }

  #decode(bytes: Buffer, last: boolean): string {
    this.#heldBytes = NO_BYTES
    if (this.#encoding === 'unknown') return this.#readMark(bytes, last)
    if (this.#encoding === 'ascii') return this.#readAscii(bytes, last)
    if (this.#encoding === 'utf-8') return this.#readUtf8(bytes, last)
    // Without `stream`, some versions of Node read Windows-1252 as Latin-1.
    return this.#encoding.decode(bytes, { stream: true }) + (last ? this.#encoding.decode() : '')
  }

  #readMark(bytes: Buffer, last: boolean): string {
    if (bytes.length < MARK_BYTES && !last) return this.#hold(bytes)
    const utf16 = utf16Of(bytes)
    const marked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf
    this.#encoding = utf16 ? new TextDecoder(utf16) : marked ? 'utf-8' : 'ascii'
    return this.#decode(marked ? bytes.subarray(3) : bytes, last)
  }

  #readAscii(bytes: Buffer, last: boolean): string {
    if (isAscii(bytes)) return bytes.toString('latin1')
    const first = bytes.findIndex((byte) => byte > 0x7f)
    const ascii = bytes.toString('latin1', 0, first)
    const rest = bytes.subarray(first)
    const plainlyUtf8 = !this.#fallback && BEGINS_WITH_CHARACTER.test(rest.toString('latin1', 0, 4))
    if (!plainlyUtf8 && rest.length < VOTE_BYTES && !last) return ascii + this.#hold(rest)
    if (plainlyUtf8 || isMostlyUtf8(rest.subarray(0, VOTE_BYTES))) this.#encoding = 'utf-8'
    else {
      const decoder = new TextDecoder(this.#fallback ?? 'windows-1252')
      this.#encoding = decoder.encoding === 'utf-8' ? 'utf-8' : decoder
      this.guessed = !this.#fallback
    }
    return ascii + this.#decode(rest, last)
  }

  #readUtf8(bytes: Buffer, last: boolean): string {
    const whole = bytes.subarray(0, last ? bytes.length : endOfWholeCharacters(bytes))
    this.#hold(bytes.subarray(whole.length))
    if (isUtf8(whole)) return whole.toString()
    this.damaged = true
    return whole
      .toString('latin1')
      .replace(CHARACTER_OR_STRAY, (found) =>
        found.length > 1 ? Buffer.from(found, 'latin1').toString() : STRAY,
      )
  }

  #hold(bytes: Buffer): '' {
    this.#heldBytes = bytes
    return ''
  }
}

/** By the byte-order mark, or by the zero half of two ASCII characters. */
function utf16Of(bytes: Buffer): string | undefined {
  const [a, b, c, d] = [bytes[0], bytes[1], bytes[2], bytes[3]]
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && c && d === 0)) return 'utf-16le'
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return 'utf-16be'
  return undefined
}

function isMostlyUtf8(bytes: Buffer): boolean {
  const found = bytes.toString('latin1').match(CHARACTER_OR_STRAY) ?? []
  return found.filter((character) => character.length > 1).length * 2 >= found.length
}

function endOfWholeCharacters(bytes: Buffer): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] as number
    const length = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1
    if (length > back) return bytes.length - back
  }
  return bytes.length
}
