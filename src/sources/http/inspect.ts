import { warnOfPlainCredentials } from '../../connections/http/credentials.ts'
import { systemClock } from '../../model/clock.ts'
import { MillraceError, type Report } from '../../model/problem.ts'
import { Throttled } from './failures.ts'
import { fetchPage, type Page } from './page.ts'
import { FIRST_PAGE } from './paging.ts'
import type { Records } from './records.ts'
import type { HttpSourceSettings } from './settings.ts'
import { clashingKeys, noCursor } from './warnings.ts'

const TIMEOUT_MS_MAX = 5000

/**
 * Asks for the first page. Any failure counts as an outage, which does not keep the rest of the project from
 * running: one answer does not prove the settings wrong, as an API under repair may say anything.
 */
export async function inspectApi(
  settings: HttpSourceSettings,
  records: Records,
  report: Report,
): Promise<void> {
  const warn: Report = (finding) => report({ ...finding, warning: true })
  checkExposure(settings, warn)
  const hasty = { ...settings, timeout: Math.min(settings.timeout, TIMEOUT_MS_MAX) }
  try {
    const page = await fetchPage(hasty, records, systemClock, { place: FIRST_PAGE, since: undefined })
    checkPage(page, settings, records.stream.name, warn)
  } catch (error) {
    if (!(error instanceof MillraceError)) throw error
    const weight = error instanceof Throttled ? { warning: true } : { outage: true }
    for (const problem of error.problems) report({ ...problem, path: ['url'], ...weight })
  }
}

export function checkExposure({ url, headers }: HttpSourceSettings, warn: Report): void {
  warnOfPlainCredentials(new URL(url), headers, warn)
}

function checkPage(
  page: Page,
  { paging, incremental }: HttpSourceSettings,
  stream: string,
  warn: Report,
): void {
  const refused = page.entries.filter((entry) => 'rejection' in entry)
  const admitted = page.entries.filter((entry) => 'record' in entry)
  if (refused[0] && admitted.length === 0) {
    const cause = `stream "${stream}" would take no record of the first page.`
    const fix = `Compare streams.${stream}.key and its other settings with the records. \`millrace errors\` gives the reasons after a run.`
    warn({ path: [], code: 'bad-records', cause, fix })
  }
  if (page.hasClash) warn({ ...clashingKeys(stream), path: [] })
  if (incremental && admitted.length > 0 && !admitted.some(({ cursor }) => cursor))
    warn({ ...noCursor(stream, incremental.field), path: ['incremental', 'field'] })
  if (page.lacksField && paging && 'field' in paging) {
    const cause = `the first page has no "${paging.field}", so it is taken for the whole list.`
    warn({
      path: ['paging', 'field'],
      code: 'one-page',
      cause,
      fix: 'If there are more pages, correct the field.',
    })
  }
}
