import { literal, quote } from '../../../connections/mysql/quote.ts'
import { NO_COLUMN, tolerating, undecodable } from '../failures.ts'
import type { Link, Session } from '../session.ts'

export type Decode = (buffer: Buffer, start: number, end: number) => string

const utf8: Decode = (buffer, start, end) => buffer.toString('utf8', start, end)
const utf16: Decode = (buffer, start, end) =>
  Buffer.from(buffer.subarray(start, end)).swap16().toString('utf16le')

const UNICODE: Record<string, Decode> = {
  utf8,
  utf8mb3: utf8,
  utf8mb4: utf8,
  // As the labels of an ENUM, or the text of a statement.
  binary: utf8,
  ucs2: utf16,
  utf16,
  utf16le: (buffer, start, end) => buffer.toString('utf16le', start, end),
  utf32(buffer, start, end) {
    let text = ''
    for (let at = start; at < end; at += 4) text += String.fromCodePoint(buffer.readUInt32BE(at))
    return text
  },
}

/** Turns stored bytes into the text that the server would send for them. */
export class Charsets {
  readonly #session: Session
  readonly #decoders = new Map(Object.entries(UNICODE))
  #names: Map<number, string> | undefined

  constructor(session: Session) {
    this.#session = session
  }

  async nameOf(collation: number): Promise<string> {
    this.#names ??= await this.#session.use(collationsOf)
    const name = this.#names.get(collation)
    if (name === undefined) throw undecodable(`text of the unknown collation ${collation}`)
    return name
  }

  async decoder(charset: string): Promise<Decode> {
    const decode =
      this.#decoders.get(charset) ?? decoderOf(await this.#session.use((link) => tableOf(link, charset)))
    this.#decoders.set(charset, decode)
    return decode
  }
}

async function collationsOf(link: Link): Promise<Map<number, string>> {
  const from = (view: string) => link.rows(`SELECT id, character_set_name FROM information_schema.${view}`)
  // Since MariaDB 10.10, only the first has the ids of collations that serve several character sets.
  const rows =
    (await from('collation_character_set_applicability').catch(tolerating(NO_COLUMN))) ??
    (await from('collations'))
  return new Map(rows.map(([id, name = '']) => [Number(id), name]))
}

/** Each character by its bytes as a number. The server is asked, since its tables differ from everyone else's. */
async function tableOf(link: Link, charset: string): Promise<Map<number, string>> {
  const [[longest] = []] = await link.rows(
    `SELECT maxlen FROM information_schema.character_sets WHERE character_set_name = ${literal(charset)}`,
  )
  const byte = `(${Array.from({ length: 256 }, (_, n) => `SELECT ${n} AS n`).join(' UNION ALL ')})`
  const pairs = `FROM ${byte} AS a, ${byte} AS b WHERE a.n > 127`
  const codes = [
    `SELECT n FROM ${byte} AS a`,
    ...(Number(longest) > 1 ? [`SELECT a.n * 256 + b.n ${pairs}`] : []),
    // In EUC-JP, which alone has characters of three bytes, those begin with 0x8F.
    ...(Number(longest) === 3 ? [`SELECT ${0x8f0000} + a.n * 256 + b.n ${pairs}`] : []),
  ]
  const character = `CONVERT(CHAR(n) USING ${quote(charset)})`
  const rows = await link.rows(
    `SELECT n, CONVERT(${character} USING utf8mb4) FROM (${codes.join(' UNION ALL ')}) AS codes
    WHERE CHAR_LENGTH(${character}) = 1 AND HEX(${character}) = HEX(CHAR(n))`,
  )
  return new Map(rows.map(([code, text = '']) => [Number(code), text]))
}

function decoderOf(table: ReadonlyMap<number, string>): Decode {
  // Of all character sets only GB 18030 has this pair, and a million characters of four bytes besides.
  const long = table.get(0xa2e3) === '€' ? new TextDecoder('gb18030', { ignoreBOM: true }) : undefined
  return (buffer, start, end) => {
    let text = ''
    for (let at = start; at < end; ) {
      let length = 0
      let code = 0
      let character: string | undefined
      while (character === undefined && length < 3 && at + length < end) {
        code = code * 256 + (buffer[at + length++] as number)
        character = table.get(code)
      }
      if (character === undefined) length = long ? 4 : 1
      text += character ?? long?.decode(buffer.subarray(at, at + length)) ?? '?'
      at += length
    }
    return text
  }
}
