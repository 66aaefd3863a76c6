import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll } from 'vitest'
import { Servers } from '../../scripts/services/index.js'

const START_TIMEOUT_MS = 180_000

/** Servers that last as long as the tests of the file, which may restart or kill them. */
export function ownServers(names: string[]): Servers {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  const servers = new Servers(folder)
  beforeAll(async () => {
    servers.stopOnExit()
    await servers.up(names)
  }, START_TIMEOUT_MS)
  afterAll(async () => {
    await servers.stop()
    rmSync(folder, { recursive: true, force: true })
  })
  return servers
}
