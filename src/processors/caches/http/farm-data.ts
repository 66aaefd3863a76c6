import { CacheError } from '../cache.ts'
import type { SettingsOf } from '../settings.ts'
import { below, type Endpoint } from './endpoint.ts'

/** The route takes the bytes of a message's key. A script has them as text, or as the object that they spell. */
export function farmDataEndpoint({ url, head }: SettingsOf<'farm-data'>): Endpoint {
  const base = new URL(url)
  return {
    base,
    method: 'GET',
    lookUp(key) {
      const item = Buffer.from(key.startsWith('"') ? JSON.parse(key) : key).toString('base64url')
      if (item === '') throw CacheError.unhandled('the key is empty')
      const path = `heads/${encodeURIComponent(head)}/items/${item}`
      return { url: below(base, path), headers: new Map(), hasCredentials: false }
    },
    // Only Millrace's server tells these from a missing item or a bad key.
    outageOf(status, body) {
      if (status === 409) return { cause: 'its view is being rebuilt', fix: 'It is asked again.' }
      if (body.includes('"unknown-head"'))
        return { cause: `it has no HEAD "${head}"`, fix: 'Correct "head".' }
      if (body.includes('"which-view"'))
        return { cause: `several views have the HEAD "${head}"`, fix: 'End "url" with ?view=NAME.' }
      return undefined
    },
  }
}
