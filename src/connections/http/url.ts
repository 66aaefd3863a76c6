import { z } from 'zod'
import { isLoopback } from '../loopback.ts'

/** A setting that `fetch` can use. Checks that are added to it run only on a real URL. */
export function httpUrl(example: string): z.ZodString {
  return z.string().refine((text) => /^https?:\/\//i.test(text) && URL.canParse(text), {
    error: `expected a URL such as ${example}`,
    abort: true,
  })
}

/** Whether others on the network could read what is sent there. */
export function isExposed({ protocol, hostname }: URL): boolean {
  return protocol === 'http:' && !isLoopback(hostname.replace(/^\[|\]$/g, ''))
}
