import type { Answer } from '../../../connections/http/kept-connection.ts'
import { Decoder } from '../../../formats/decoder.ts'
import { unzipped } from '../../../formats/gzip.ts'
import { isJson } from '../../../model/json.ts'
import { compact } from '../../../model/json-text.ts'
import { CacheError } from '../cache.ts'

const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i
const CHARSET = /;\s*charset="?([\w-]+)/i

/** Unpacked. Undefined if it is larger than that, and then the rest is left unread. */
export async function bodyOf({ body }: Answer, bytesMax: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of unzipped(body)) {
    bytes += chunk.length
    if (bytes > bytesMax) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

/** The JSON text that a script is given for a body. One of no stated type is JSON if it can be. */
export function jsonOf(body: Buffer, type: string | undefined): string {
  if (body.length === 0) return 'null'
  const text = decode(body, CHARSET.exec(type ?? '')?.[1])
  if (type && !JSON_TYPE.test(type)) return JSON.stringify(text)
  if (isJson(text)) return compact(text)
  if (type) throw CacheError.unhandled('the answer is not valid JSON, though its Content-Type says so')
  return JSON.stringify(text)
}

function decode(bytes: Buffer, charset = 'utf-8'): string {
  try {
    const decoder = new Decoder(charset)
    const text = decoder.push(bytes) + decoder.end()
    if (!decoder.damaged) return text
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
  }
  throw CacheError.unhandled('the answer is not text in UTF-8, or in a charset that its Content-Type names')
}
