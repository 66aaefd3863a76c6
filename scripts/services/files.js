// Files that several runs of the script may use at once.

import { randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { identify, isRunning, POLL_MS } from './processes.js'

/** @param {string} path */
export function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, 'utf8'))
  } catch (error) {
    if (error.code === 'ENOENT') return undefined
    throw error
  }
}

/**
 * A reader sees the old content or the new, never a part.
 * @param {string} path
 * @param {unknown} value
 */
export function writeJson(path, value) {
  const draft = `${path}.${randomUUID()}`
  writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { flush: true, mode: 0o600 })
  renameSync(draft, path)
}

/** @param {string} ticket */
function hasLivingOwner(ticket) {
  const [pid, started] = ticket.split('_')
  return isRunning({ pid: Number(pid), started: decodeURIComponent(started) })
}

/**
 * Runs `work` while nobody else holds the lock. Each contender leaves a ticket and then looks for those of
 * others, so two can both back off but never both enter, and a crash leaves nothing that blocks.
 * @template T
 * @param {string} folder
 * @param {string} name
 * @param {() => T | Promise<T>} work
 */
export async function withLock(folder, name, work) {
  const tickets = join(folder, 'locks', name)
  const mine = [process.pid, encodeURIComponent(identify(process.pid).started), randomUUID()].join('_')
  mkdirSync(tickets, { recursive: true })
  for (;;) {
    writeFileSync(join(tickets, mine), '')
    try {
      if (!readdirSync(tickets).some((ticket) => ticket !== mine && hasLivingOwner(ticket)))
        return await work()
    } finally {
      rmSync(join(tickets, mine), { force: true })
    }
    await sleep(POLL_MS * (1 + Math.random()))
  }
}
