// `npm run formats`: writes the fixture of the version in package.json. CONTRIBUTING.md says when.

import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { keptPath } from './files.js'
import { Site } from './site.js'
import { writeCluster } from './write-cluster.js'
import { writeEmbedded } from './write-embedded.js'

const PROJECT = new URL('project', import.meta.url)
const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'))
const { values } = parseArgs({ options: { replace: { type: 'boolean' } } })
const kept = keptPath(version)

if (existsSync(kept) && !values.replace) {
  console.error(`Version ${version} has a fixture. If it has not been released, add \`-- --replace\`.`)
  process.exit(2)
}

const staging = mkdtempSync(join(tmpdir(), 'millrace-'))
try {
  cpSync(PROJECT, join(staging, 'project'), { recursive: true })
  for (const [kind, write] of Object.entries({ embedded: writeEmbedded, cluster: writeCluster })) {
    const site = new Site(PROJECT, kind)
    mkdirSync(join(staging, kind))
    await write(site, join(staging, kind)).finally(() => site.close())
  }
  rmSync(kept, { recursive: true, force: true })
  cpSync(staging, kept, { recursive: true })
  console.log(`Wrote ${kept}`)
} finally {
  rmSync(staging, { recursive: true, force: true })
}
