// What the environment chooses for a run.

import type { SetUp } from './rig/project.ts'

export const SET_UPS: readonly SetUp[] = ['embedded', 'kafka']
export const SEED = numberIn('FAULT_SEED', 1)

export function minutesOr(fallback: number): number {
  return numberIn('FAULT_MINUTES', fallback)
}

function numberIn(variable: string, fallback: number): number {
  const value = Number(process.env[variable] || fallback)
  if (!(value >= 0)) throw new Error(`${variable} must be a number, such as ${fallback}.`)
  return value
}
