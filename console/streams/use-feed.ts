import { useEffect, useRef, useState } from 'react'
import type { Query } from '../address.ts'
import { type ApiError, get, route } from '../api/client.ts'
import type { Fetched } from '../api/use-api.ts'
import { type Feed, type Gap, withFilled, withNewer } from './feed.ts'
import type { Tail } from './reading.ts'

const LAST = 50
const EVERY_MS = 1000
/** A search reads far more than it shows, so it rests longer. */
const SEARCH_EVERY_MS = 2000

export interface Search {
  readonly where: string
  readonly key: string
}

/** Its component must be made anew for another stream or search. */
export function useFeed(
  stream: string,
  { where, key }: Search,
  isStill: boolean,
): Fetched<Feed> & { fill(gap: Gap): Promise<void> } {
  const [state, setState] = useState<Fetched<Feed>>({ data: undefined, error: undefined })
  const latest = useRef<Feed>(undefined)

  useEffect(() => {
    const leaving = new AbortController()
    let timer: ReturnType<typeof setTimeout> | undefined
    async function poll(): Promise<void> {
      if (isStill && latest.current) return
      try {
        if (!document.hidden) {
          const tail = await ask(stream, { where, key, after: latest.current?.end }, leaving.signal)
          if (leaving.signal.aborted) return
          latest.current = withNewer(latest.current, tail)
          setState({ data: latest.current, error: undefined })
        }
      } catch (thrown) {
        if (leaving.signal.aborted) return
        const error = thrown as ApiError
        // The stream has been made anew, as by a restore.
        if (error.code === 'bad-cursor') latest.current = undefined
        else setState({ data: latest.current, error })
        if (error.status === 400 && error.code !== 'bad-cursor') return
      }
      timer = setTimeout(poll, where || key ? SEARCH_EVERY_MS : EVERY_MS)
    }
    void poll()
    return () => {
      leaving.abort()
      clearTimeout(timer)
    }
  }, [stream, where, key, isStill])

  async function fill(gap: Gap): Promise<void> {
    const tail = await ask(stream, { where, key, cursor: gap.cursor, after: gap.after })
    latest.current &&= withFilled(latest.current, gap, tail)
    setState({ data: latest.current, error: undefined })
  }
  return { ...state, fill }
}

function ask(stream: string, query: Query, signal?: AbortSignal): Promise<Tail> {
  return get(route(['streams', stream, 'tail'], { last: LAST, ...query }), signal)
}
