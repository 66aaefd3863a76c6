import { z } from 'zod'

export const ESCAPING =
  'in a name or password, write "%", "/", "?", "#" and "@" as %25, %2F, %3F, %23 and %40'

/**
 * The setting of a SQL database's URL. Its errors never quote it, as it may hold a password.
 * @param flawOf What is wrong with the parameters, to follow "expected".
 */
export function databaseUrl(
  schemes: readonly string[],
  flawOf: (parameters: URLSearchParams) => string | undefined,
): z.ZodString {
  return z.string().superRefine((text, context) => {
    const url = parseDatabaseUrl(text)
    const expected = !schemes.some((scheme) => text.startsWith(`${scheme}://`))
      ? `a URL such as ${schemes[0]}://user:password@host/database`
      : url
        ? flawOf(url.searchParams)
        : `a valid URL: ${ESCAPING}`
    if (expected !== undefined) context.addIssue({ code: 'custom', message: `expected ${expected}` })
  })
}

export function parseDatabaseUrl(text: string): URL | undefined {
  try {
    // With a socket among the parameters, there is no host.
    const url = new URL(text.replace('@/', '@localhost/'))
    decodeURIComponent(`${url.username}:${url.password}${url.pathname}`)
    return url.hash === '' ? url : undefined
  } catch {
    return undefined
  }
}
