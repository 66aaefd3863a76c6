import type { IncomingHttpHeaders, ServerResponse } from 'node:http'
import { onTestFinished } from 'vitest'
import { serve } from '../../../deliveries/http/testing/serve.ts'

export type Item = Record<string, unknown>

export interface Reply {
  readonly status?: number
  readonly headers?: Record<string, string | string[]>
  /** Anything but text and bytes is sent as JSON. */
  readonly body?: unknown
}

/** `cut` breaks the connection in the middle of a body, and `hang` never answers. */
export type Outcome = Reply | 'cut' | 'hang'

const PAGE_SIZE = 2

/** The settings that fit each way in which the API lists its items. */
export const PAGINGS = {
  none: {},
  page: { paging: { type: 'page' } },
  offset: { records: 'data.items', paging: { type: 'offset', total: 'total' } },
  cursor: { records: 'data.items', paging: { type: 'cursor', field: 'meta.next', param: 'after' } },
  url: { records: 'value', paging: { type: 'url', field: '@odata.nextLink' } },
  link: { paging: { type: 'link' } },
}

export type Style = keyof typeof PAGINGS

/** A list on a loopback port. `?since=` leaves out the items whose `at` is lower. */
export class Api {
  items: Item[] = []
  url = ''
  /** The path and query of each request. */
  readonly asked: string[] = []
  readonly headers: IncomingHttpHeaders[] = []
  /** Comes before the list, and may answer in its place. */
  intercept: (url: URL) => Outcome | undefined = () => undefined

  static async start(style: Style = 'none'): Promise<Api> {
    const api = new Api()
    const served = await serve((request, _body, response) => {
      const url = new URL(request.url as string, api.url)
      api.asked.push(request.url as string)
      api.headers.push(request.headers)
      answer(response, api.intercept(url) ?? api.#list(style, url))
    })
    onTestFinished(served.close)
    api.url = served.url
    return api
  }

  /** Answers the next request whose query has this text, once. */
  once(query: string, outcome: () => Outcome | undefined): void {
    this.intercept = (url) => {
      if (!url.search.includes(query)) return undefined
      this.intercept = () => undefined
      return outcome()
    }
  }

  #list(style: Style, url: URL): Reply {
    const query = new URLSearchParams(url.search)
    const since = query.get('since')
    const all = this.items.filter((item) => since === null || !(Number(item.at) < Number(since)))
    const skipped =
      query.get('offset') ?? query.get('after') ?? (Number(query.get('page') ?? 1) - 1) * PAGE_SIZE
    const end = Number(skipped) + PAGE_SIZE
    const items = all.slice(Number(skipped), end)
    query.set('after', String(end))
    const hasMore = end < all.length
    return {
      none: { body: all },
      page: { body: items },
      offset: { body: { data: { items }, total: all.length } },
      cursor: { body: { data: { items }, meta: { next: hasMore ? String(end) : null } } },
      url: { body: { value: items, '@odata.nextLink': hasMore ? `${this.url}/list?${query}` : undefined } },
      link: {
        body: items,
        headers: { link: `</list>; rel=first${hasMore ? `, <?${query}>; rel="next"` : ''}` },
      },
    }[style]
  }
}

function answer(response: ServerResponse, outcome: Outcome): void {
  // The machine's time means nothing beside a manual clock.
  response.sendDate = false
  if (outcome === 'hang') return
  if (outcome === 'cut') {
    response.write('[{"id":1}', () => response.destroy())
    return
  }
  const { status = 200, headers, body = '' } = outcome
  response.writeHead(status, { 'content-type': 'application/json', ...headers })
  response.end(typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body))
}

export function items(...ids: number[]): Item[] {
  return ids.map((id) => ({ id }))
}
