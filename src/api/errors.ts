import type { Logger } from '../model/logger.ts'
import { type FailureKind, MillraceError, messageOf } from '../model/problem.ts'

const STATUS: Record<FailureKind, number> = {
  usage: 400,
  project: 400,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  failed: 500,
  unavailable: 503,
}

/** A refusal that only HTTP knows. */
export class HttpError extends Error {
  readonly status: number
  readonly code: string

  constructor(status: number, code: string, message: string) {
    super(message)
    this.status = status
    this.code = code
  }
}

/** The reply for anything that was thrown. What was not the client's fault is logged. */
export function toHttpError(error: unknown, logger: Logger): HttpError {
  if (error instanceof HttpError) return error
  if (error instanceof MillraceError) {
    const sentences = error.problems.flatMap(({ place, cause, fix }) => [place && `${place}:`, cause, fix])
    const code = error.problems[0]?.code ?? error.kind
    return new HttpError(STATUS[error.kind], code, sentences.filter(Boolean).join(' '))
  }
  const { statusCode = 500 } = error as { statusCode?: number }
  if (statusCode < 500) return new HttpError(statusCode, 'bad-request', messageOf(error))
  logger.error({ err: error }, `a request failed: ${messageOf(error)}`)
  return new HttpError(500, 'failed', messageOf(error))
}
