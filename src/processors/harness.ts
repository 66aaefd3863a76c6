import type { Harness } from '../sandbox/contract.ts'

export interface HarnessSetUp {
  readonly cacheNames: readonly string[]
  /** Mia's scripts get undefined for an unknown cache. */
  readonly isMia: boolean
}

interface Answer {
  readonly result?: unknown
  readonly error?: { readonly message: string; readonly cause: string; readonly payload?: unknown }
}

/** Runs inside the sandbox. It leaves all checking to the host, whose engine is far faster. */
export const harness: Harness<HarnessSetUp> = ({ parse, stringify, ask }, { cacheNames, isMia }) => {
  class CacheError extends Error {
    override readonly name = 'CacheError'
    payload: unknown
  }
  Object.assign(globalThis, { CacheError })

  const request = async (fields: object): Promise<unknown> => {
    const { result, error } = parse(ask(stringify(fields) as string)) as Answer
    if (!error) return result
    throw Object.assign(new CacheError(error.message), { cause: error.cause, payload: error.payload })
  }
  const cacheNamed = (cache: string): object => ({
    get: (key: unknown) => request({ op: 'get', cache, key }),
    set: (key: unknown, value: unknown) => request({ op: 'set', cache, key, value }),
    update: (key: unknown, value: unknown, v: unknown) => request({ op: 'update', cache, key, value, v }),
    delete: (key: unknown) => request({ op: 'delete', cache, key }),
  })
  const digest = (data: unknown): Promise<unknown> => {
    const bytes = data instanceof ArrayBuffer ? new Uint8Array(data) : data
    return request({ op: 'md5', value: bytes instanceof Uint8Array ? [...bytes] : bytes })
  }
  const named = new Map(cacheNames.map((name) => [name, cacheNamed(name)]))
  const find = (name: string): object | undefined => {
    if (isMia || named.has(name)) return named.get(name)
    throw new Error(
      `the processor has no cache ${stringify(name)}. Its "caches" are: ${cacheNames.join(', ') || 'none'}`,
    )
  }
  const caches = Object.assign(find, { hash: { md5: { digest } } })

  // A function has no JSON, and is refused like any other value that is no list.
  const finish = (result: unknown): string => stringify(result ?? []) ?? '0'
  return (main, input) => {
    const result = main(parse(input), caches) as PromiseLike<unknown> | undefined
    return typeof result?.then === 'function' ? Promise.resolve(result).then(finish) : finish(result)
  }
}
