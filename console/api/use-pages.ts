import { useState } from 'react'
import type { Query } from '../address.ts'
import { route } from './client.ts'
import type { Page } from './types.ts'
import { type Fetched, useApi } from './use-api.ts'

export interface Pages<Item> extends Fetched<readonly Item[]> {
  /** From 1. */
  readonly number: number
  /** Undefined at that end. */
  readonly previous: (() => void) | undefined
  readonly next: (() => void) | undefined
}

/** Walks a list one page at a time, so that its length does not matter. Another query begins at the first page. */
export function usePages<Item>(
  plural: string,
  path: readonly string[],
  query: Query,
  everyMs = 0,
): Pages<Item> {
  const list = route(path, query)
  const [walk, setWalk] = useState({ list, cursors: [] as readonly string[] })
  const cursors = walk.list === list ? walk.cursors : []
  const { data, error } = useApi<Page<string, Item>>(
    route(path, { ...query, cursor: cursors.at(-1) }),
    everyMs,
    { isStill: everyMs === 0 },
  )
  const onward = data?.more ? data.cursor : null
  return {
    data: data?.[plural],
    error,
    number: cursors.length + 1,
    previous: cursors.length > 0 ? () => setWalk({ list, cursors: cursors.slice(0, -1) }) : undefined,
    next: onward ? () => setWalk({ list, cursors: [...cursors, onward] }) : undefined,
  }
}
