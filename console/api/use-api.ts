import { useCallback, useRef } from 'react'
import useSWR, { mutate } from 'swr'
import { type ApiError, get } from './client.ts'

const RETRY_MS = 2000
/** A slow answer is costly, or its server is busy. The next request waits this many times as long as it took. */
const REST_FACTOR = 30
const SLOWDOWN_MAX = 4
/** A server that hangs, or a link that has died, would otherwise leave old figures standing as live ones. */
const PATIENCE_MS = 20_000

export interface Fetched<Value> {
  /** After a failure, the last value that came. */
  readonly data: Value | undefined
  readonly error: ApiError | undefined
}

interface Options<Value> {
  /** It also hears of an answer that equals the last. */
  onAnswer?(value: Value): void
  /** It is not got anew when one comes back to the window, or the network returns. */
  readonly isStill?: boolean
}

/** Gets a route, and again every `everyMs` while the tab can be seen. Without a URL it gets nothing. */
export function useApi<Value>(
  url: string | undefined,
  everyMs = 0,
  { onAnswer, isStill }: Options<Value> = {},
): Fetched<Value> {
  const tookMs = useRef(0)
  async function timedGet(key: string): Promise<Value> {
    const startMs = performance.now()
    const value = await get<Value>(key, everyMs > 0 ? AbortSignal.timeout(PATIENCE_MS) : undefined)
    tookMs.current = performance.now() - startMs
    return value
  }
  const { data, error } = useSWR<Value, ApiError>(url, timedGet, {
    refreshInterval: useCallback(
      () => Math.min(Math.max(everyMs, tookMs.current * REST_FACTOR), everyMs * SLOWDOWN_MAX),
      [everyMs],
    ),
    // A server on loopback is still there when the machine has left its network.
    isOnline: () => true,
    revalidateOnFocus: !isStill,
    revalidateOnReconnect: !isStill,
    dedupingInterval: everyMs / 2,
    onSuccess: (value) => onAnswer?.(value),
    // What was refused as wrong stays wrong, unless the page follows a thing that may yet appear.
    onErrorRetry({ status }, _key, _settings, again, attempt) {
      if (everyMs > 0 || status < 400 || status >= 500) setTimeout(() => again(attempt), RETRY_MS)
    },
  })
  return { data, error }
}

/** Gets anew all that the page shows. */
export async function refresh(): Promise<void> {
  await mutate(() => true)
}
