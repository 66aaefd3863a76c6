import { z } from 'zod'

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/
const HEADER_VALUE = /^[\t\x20-\x7e]*$/

/** `fetch` sets these, or refuses them. */
const TRANSPORT_HEADER = /^(content-length|host|connection|keep-alive|transfer-encoding|upgrade|expect)$/i

/**
 * A setting that holds the headers of a request.
 * @param reserved Matches the names of those that the caller sets itself.
 */
export function httpHeaders(reserved?: RegExp): z.ZodRecord<z.ZodString, z.ZodString> {
  return z
    .record(z.string(), z.string().regex(HEADER_VALUE, { error: 'expected one line of ASCII text' }))
    .superRefine((given, context) => {
      const seen = new Set<string>()
      for (const name of Object.keys(given)) {
        const message = faultOfName(name, seen, reserved)
        if (message) context.addIssue({ code: 'custom', path: [name], message })
        seen.add(name.toLowerCase())
      }
    })
}

function faultOfName(name: string, earlier: ReadonlySet<string>, reserved?: RegExp): string | undefined {
  if (!HEADER_NAME.test(name)) return 'expected the name of a header, such as X-Api-Key'
  if (TRANSPORT_HEADER.test(name) || reserved?.test(name))
    return 'Millrace sets this header itself, so leave it out'
  return earlier.has(name.toLowerCase()) ? 'this header is given twice, so leave one out' : undefined
}

/** Whether this is the name of a header that is not the transport's to set. */
export function isOwnHeader(name: string): boolean {
  return HEADER_NAME.test(name) && !TRANSPORT_HEADER.test(name)
}

export function isHeaderValue(value: string): boolean {
  return HEADER_VALUE.test(value)
}
