import type { Report } from '../../model/problem.ts'
import { isExposed } from './url.ts'

/** Not `author`, `keyword`, `design` or `passenger`, which are ordinary parameters. */
const CREDENTIAL =
  /auth(?!or(?!i[sz]))|token|secret|pass(w|code|phrase|$)|cookie|session|signature|(^|[-_])sig$|key([-_]?id)?$/i

/** Goes by the name of a header or of a query parameter. */
export function isCredential(name: string): boolean {
  return CREDENTIAL.test(name)
}

/** For the settings `url` and `headers`. */
export function warnOfPlainCredentials(url: URL, headers: object | undefined, report: Report): void {
  if (!isExposed(url) || ![...Object.keys(headers ?? {}), ...url.searchParams.keys()].some(isCredential))
    return
  const cause = `credentials go to ${url.origin} unencrypted, so others on the network can read them.`
  report({ path: ['url'], code: 'plain-http', warning: true, cause, fix: 'Use an https URL.' })
}
