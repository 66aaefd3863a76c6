import { MillraceError } from '../../model/problem.ts'

// No failure quotes a path, a query or a body: each may hold a credential, or echo one.

/** The server asks for no request for some time. */
export class Throttled extends MillraceError {
  readonly waitMs: number

  constructor(url: URL, status: number, waitMs: number) {
    const cause = `${url.origin} answered ${status}, and asks for a wait of ${Math.ceil(waitMs / 1000)} s.`
    super('unavailable', { code: 'throttled', cause })
    this.waitMs = waitMs
  }
}

/** Something that waiting is unlikely to mend. */
export function failed(code: string, cause: string, fix: string): MillraceError {
  return new MillraceError('failed', { code, cause, fix })
}

export function unavailable(code: string, cause: string, fix: string): MillraceError {
  return new MillraceError('unavailable', { code, cause, fix })
}

export function statusFailure(url: URL, status: number): MillraceError {
  const cause = `${url.origin} answered ${status}.`
  if (status === 408 || status === 429 || status >= 500)
    return unavailable('http-status', cause, 'It is asked again, at growing intervals.')
  if (status === 401 || status === 403)
    return failed('not-authorized', cause, 'Check the credentials in "headers", and what they may read.')
  return failed('http-status', cause, 'Check "url", and the parameters of "paging" and "incremental".')
}
