import { z } from 'zod'
import { isLoopback } from '../loopback.ts'

/** A setting that `fetch` can use. Checks that are added to it run only on a real URL. */
export function httpUrl(example: string): z.ZodString {
  return z.string().refine((text) => /^https?:\/\//i.test(text) && URL.canParse(text), {
    error: `expected a URL such as ${example}`,
    abort: true,
  })
}

/** For settings that have `headers` beside the URL. `fetch` refuses a URL with a user or a password. */
export function urlWithoutLogin(example: string): z.ZodString {
  return httpUrl(example).refine((text) => new URL(text).username === '' && new URL(text).password === '', {
    error: 'expected no user or password in the URL: give an Authorization header in "headers"',
  })
}

/** Whether others on the network could read what is sent there. */
export function isExposed({ protocol, hostname }: URL): boolean {
  return protocol === 'http:' && !isLoopback(hostname.replace(/^\[|\]$/g, ''))
}
