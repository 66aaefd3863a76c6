import { randomBytes } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'

const SAVED = new URL('../../../.services/env.json', import.meta.url)

/** The servers' addresses: from the environment, or else those that `npm run services up` wrote. */
export function services(): Record<string, string> {
  const saved = existsSync(SAVED) ? JSON.parse(readFileSync(SAVED, 'utf8')) : {}
  return new Proxy(saved, {
    get(_, name: string) {
      const value = process.env[name] ?? saved[name]
      if (value === undefined) throw new Error(`${name} is not set. Run \`npm run services up\`.`)
      return value
    },
  })
}

/** For a test's own database, or the prefix of its topics. */
export function uniqueName(): string {
  return `test${randomBytes(6).toString('hex')}`
}
