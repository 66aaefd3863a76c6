import { createHash } from 'node:crypto'
import { eachField } from '../../model/json-text.ts'
import { type Cache, CacheError } from './cache.ts'

/** The fields of a request, each as JSON text. */
type Request = Partial<Record<'op' | 'cache' | 'key' | 'value' | 'v', string>>

/** Answers a request of the harness. It throws only for an outage. */
export async function answer(text: string, caches: ReadonlyMap<string, Cache>): Promise<string> {
  const request: Request = Object.create(null)
  eachField(text, (name, value) => {
    request[name as keyof Request] = value
  })
  const [op, name] = [request.op, request.cache].map((field) => String(JSON.parse(field ?? 'null')))
  try {
    const result =
      op === 'md5' ? md5(request) : await perform(op as string, request, caches.get(name as string))
    return result === undefined ? '{}' : `{"result":${result}}`
  } catch (error) {
    if (!(error instanceof CacheError)) throw error
    const call = op === 'md5' ? 'md5.digest' : `${op} on the cache ${JSON.stringify(name)}`
    const message = JSON.stringify(`${call} failed with ${error.cause}: ${error.message}`)
    const payload = error.payload === undefined ? '' : `,"payload":${error.payload}`
    return `{"error":{"message":${message},"cause":"${error.cause}"${payload}}}`
  }
}

async function perform(op: string, request: Request, cache: Cache | undefined): Promise<string | undefined> {
  const given = (field: keyof Request): string => {
    if (request[field] === undefined) throw CacheError.unhandled(`the ${field} is undefined`)
    return request[field]
  }
  if (op === 'get' && cache) {
    const entry = await cache.get(given('key'))
    return entry && `{"op":"get","value":${entry.value},"v":${entry.v}}`
  }
  if (op === 'set' && cache?.set) return `{"op":"set","v":${await cache.set(given('key'), given('value'))}}`
  if (op === 'update' && cache?.update) {
    const v = Number(request.v)
    if (!Number.isSafeInteger(v))
      throw CacheError.unhandled('the third argument must be the "v" that get gave')
    return `{"op":"update","v":${await cache.update(given('key'), given('value'), v)}}`
  }
  if (op === 'delete' && cache?.delete) {
    const value = await cache.delete(given('key'))
    return value && `{"op":"delete","value":${value}}`
  }
  throw CacheError.unimplemented(op)
}

function md5({ value = 'null' }: Request): string {
  const data: unknown = JSON.parse(value)
  const isBytes = Array.isArray(data) && data.every(Number.isInteger)
  if (!isBytes && typeof data !== 'string')
    throw CacheError.unhandled('it takes a string, an ArrayBuffer or a Uint8Array')
  return `"${createHash('md5')
    .update(isBytes ? Uint8Array.from(data) : (data as string))
    .digest('hex')}"`
}
