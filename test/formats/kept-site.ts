import { onTestFinished } from 'vitest'
import { keptPath, readPacked } from './files.js'
import { Site } from './site.js'

/** The project of a version's fixture, an hour after that was begun, and as yet without its data. */
export function keptSite(version: string, kind: 'embedded' | 'cluster'): Site {
  const site = new Site(keptPath(version, 'project'), kind)
  site.hours = 1
  onTestFinished(() => site.close())
  return site
}

export function keptJson<Value>(version: string, ...names: string[]): Value {
  return JSON.parse(readPacked(keptPath(version, ...names)).toString())
}
