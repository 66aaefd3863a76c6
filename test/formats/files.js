// Where the fixtures are kept, and in which form.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gunzipSync, gzipSync } from 'node:zlib'

const KEPT = fileURLToPath(new URL('kept', import.meta.url))

/** The versions of Millrace that have left a fixture, the oldest first. */
export function keptVersions() {
  return readdirSync(KEPT).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
}

export function keptPath(version, ...names) {
  return join(KEPT, version, ...names)
}

export function writePacked(path, content) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(`${path}.gz`, gzipSync(content, { level: 9 }))
}

export function readPacked(path) {
  return gunzipSync(readFileSync(`${path}.gz`))
}

/** Unpacks all the files of one folder into another. */
export function unpackFolder(from, into) {
  mkdirSync(into, { recursive: true })
  for (const name of readdirSync(from).map((packed) => packed.replace(/\.gz$/, '')))
    writeFileSync(join(into, name), readPacked(join(from, name)))
}
