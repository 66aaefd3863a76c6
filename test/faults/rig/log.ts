import { appendFileSync } from 'node:fs'

/** Adds to the file that FAULT_LOG names, if it names one. */
export function keepInLog(text: string): void {
  if (process.env.FAULT_LOG) appendFileSync(process.env.FAULT_LOG, text)
}
