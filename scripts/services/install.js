// Installs programs once for the checkout. Every set of servers shares them.

import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { inCheckout } from '../checkout.js'
import { withLock } from './files.js'
import { findProgram, run, ServiceError } from './processes.js'

export const PROGRAMS = inCheckout('.services', 'programs')

/**
 * Gives the folder of a program, which `fill` makes unless an earlier run saw it through.
 * @param {string} name Holds the version, so that a new one is installed afresh.
 * @param {(folder: string) => Promise<unknown>} fill
 */
export async function installOnce(name, fill, parent = PROGRAMS) {
  const folder = join(parent, name)
  const marker = join(folder, '.installed')
  if (existsSync(marker)) return folder
  await withLock(parent, name, async () => {
    if (existsSync(marker)) return
    console.error(`Installing ${name} in ${parent}`)
    rmSync(folder, { recursive: true, force: true })
    await fill(folder)
    writeFileSync(marker, '')
  })
  return folder
}

/**
 * Gives the folder that holds the package's programs.
 * @param {string} name
 * @param {string} version
 */
export async function fromCondaForge(name, version, parent = PROGRAMS) {
  const create = (folder) => {
    const micromamba = findProgram('micromamba') ?? process.env.MAMBA_EXE
    if (!micromamba) {
      throw new ServiceError(
        `${name} ${version} is installed with micromamba, which is not on the PATH. ` +
          'Install it (https://mamba.readthedocs.io) and try again.',
      )
    }
    const channel = ['--override-channels', '--channel', 'conda-forge']
    const command = [
      micromamba,
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      folder,
      ...channel,
      `${name}=${version}`,
    ]
    // Runs of micromamba share one cache of packages, so they take turns.
    return withLock(PROGRAMS, 'micromamba', () => run(command))
  }
  return join(await installOnce(`${name}-${version}`, create, parent), 'bin')
}
