// The environment variables of Mia's services, but for CONFIGURATION_FOLDER and HTTP_PORT.

import type { Problem } from '../../../model/problem.ts'

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error']

export function logLevel(): string | undefined {
  return LOG_LEVELS.find((level) => level === process.env.LOG_LEVEL?.toLowerCase())
}

export function variableWarnings(): Problem[] {
  const { LOG_LEVEL, FARM_DATA_ALGORITHM, OTEL_EXPORTER_OTLP_ENDPOINT } = process.env
  const warnings: Problem[] = []
  const warn = (name: string, reason: string, fix: string): void => {
    warnings.push({ code: 'no-effect', cause: `the variable ${name} has no effect: ${reason}.`, fix })
  }
  if (LOG_LEVEL && !logLevel())
    warn('LOG_LEVEL', 'it names no level', `Choose from: ${LOG_LEVELS.join(', ')}.`)
  if (FARM_DATA_ALGORITHM && FARM_DATA_ALGORITHM !== 'default')
    warn('FARM_DATA_ALGORITHM', 'Millrace has one algorithm', 'It can be unset.')
  if (OTEL_EXPORTER_OTLP_ENDPOINT)
    warn('OTEL_EXPORTER_OTLP_ENDPOINT', 'Millrace pushes no traces or metrics', 'Scrape /-/metrics.')
  return warnings
}
