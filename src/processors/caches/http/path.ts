// The path of a look-up: a template from the project file, filled with a script's values.

import { unescape as percentDecode } from 'node:querystring'

const PLACEHOLDER = /\{([^{}/]+)\}/g

/** Some servers drop what follows a semicolon or a NUL, and spaces at the end. */
const DOT_SEGMENT = /[/\\]\.\.?\s*(?:$|[/\\;?#\0])/

/** A proxy and the server behind it may each decode a path. */
const DECODINGS_MAX = 4

export function placeholdersOf(template: string): string[] {
  return [...new Set(Array.from(template.matchAll(PLACEHOLDER), ([, name]) => name as string))]
}

export function fill(template: string, textOf: (name: string) => string): string {
  return template.replace(PLACEHOLDER, (_, name) => encodeURIComponent(textOf(name)))
}

/** Whether any server could read a `.` or a `..` segment into the path. */
export function climbs(path: string): boolean {
  let decoded = `/${path}`
  for (let round = 0; round <= DECODINGS_MAX; round++) {
    if (DOT_SEGMENT.test(decoded)) return true
    const next = percentDecode(decoded)
    if (next === decoded) return false
    decoded = next
  }
  return true
}

export function faultOfTemplate(template: string): string | undefined {
  const sample = fill(template, () => 'x')
  if (/[{}]/.test(sample)) return 'expected each placeholder as a name in braces, such as /users/{id}'
  if (/[?#]/.test(sample))
    return 'expected no "?" or "#": give fixed parameters in "query", and others in the key'
  if (/^(\w+:)?\/\/|[\\\p{Cc}]/u.test(sample) || climbs(sample))
    return 'expected a path below "url", such as /users/{id}'
  return undefined
}
