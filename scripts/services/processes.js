// Starts, recognises and ends processes. A pid alone is never trusted, since the system reuses it.

import { execFile, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'

/** @typedef {{ pid: number, started: string }} KnownProcess */
/** @typedef {{ uid?: number, gid?: number, cwd?: string, env?: NodeJS.ProcessEnv }} RunOptions */

export const POLL_MS = 100
const GRACE_MS = 30_000

/** A problem that the user can mend, and that is shown without a stack. */
export class ServiceError extends Error {}

/** @param {string} text */
export function lastLines(text) {
  return text.trimEnd().split('\n').slice(-20).join('\n').replace(/^/gm, '  | ')
}

/** @param {string} name */
export function findProgram(name, moreFolders = []) {
  return [...(process.env.PATH ?? '').split(delimiter), ...moreFolders]
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find(existsSync)
}

/**
 * Runs a program to its end, and gives its output.
 * @param {string[]} command
 * @param {RunOptions & { timeout?: number, input?: string }} [options]
 */
export async function run([program, ...args], { input, ...options } = {}) {
  try {
    const running = promisify(execFile)(program, args, { maxBuffer: 2 ** 26, ...options })
    // A program that ends without reading is judged by its status.
    running.child.stdin?.on('error', () => {}).end(input)
    return (await running).stdout
  } catch (error) {
    const output = `${error.stdout ?? ''}${error.stderr ?? ''}` || error.message
    throw new ServiceError(`${program} failed:\n${lastLines(output)}`)
  }
}

/**
 * When the process began, in a form that no later holder of its pid shares. Nothing once it has ended.
 * @param {number} pid
 */
function startOf(pid) {
  if (process.platform !== 'linux') {
    const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' }
    return (
      spawnSync('ps', ['-o', 'lstart=', '-p', `${pid}`], { encoding: 'utf8', env }).stdout.trim() || undefined
    )
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    const [state, threads, startTicks] = [fields[0], fields[17], fields[19]]
    // A zombie holds its files and ports until its last thread is gone.
    if (state === 'Z' && Number(threads) <= 1) return undefined
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}-${startTicks}`
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return undefined
    throw error
  }
}

/**
 * @param {number} pid
 * @returns {KnownProcess}
 */
export function identify(pid) {
  return { pid, started: startOf(pid) ?? 'ended' }
}

/** @param {KnownProcess | undefined} known */
export function isRunning(known) {
  return known !== undefined && startOf(known.pid) === known.started
}

/**
 * Only Linux tells. Elsewhere there seem to be none.
 * @param {KnownProcess | undefined} known
 */
export function childrenOf(known) {
  if (!isRunning(known)) return []
  try {
    const pids = readFileSync(`/proc/${known.pid}/task/${known.pid}/children`, 'utf8').match(/\d+/g) ?? []
    return pids.map((pid) => identify(Number(pid)))
  } catch {
    return []
  }
}

/**
 * Starts a program that outlives this one, allowed as many open files as the system grants.
 * @param {string[]} command
 * @param {string} logFile
 * @param {RunOptions} options
 */
export async function launch(command, logFile, options) {
  const script = 'ulimit -n 65536 2>/dev/null || ulimit -n "$(ulimit -H -n)"; exec "$@"'
  const log = openSync(logFile, 'a')
  try {
    const stdio = ['ignore', log, log]
    const child = spawn('/bin/sh', ['-c', script, 'sh', ...command], { ...options, detached: true, stdio })
    await once(child, 'spawn')
    child.unref()
    return identify(child.pid)
  } finally {
    closeSync(log)
  }
}

/**
 * Resolves once the process is gone. One that outlasts the grace period is killed.
 * @param {KnownProcess | undefined} known
 * @param {NodeJS.Signals} signal
 */
export async function end(known, signal) {
  for (const next of [signal, 'SIGKILL']) {
    if (!isRunning(known)) return
    try {
      process.kill(known.pid, next)
    } catch (error) {
      if (error.code !== 'ESRCH') throw error
    }
    const deadline = performance.now() + GRACE_MS
    while (isRunning(known) && performance.now() < deadline) await sleep(POLL_MS)
  }
  if (isRunning(known)) throw new ServiceError(`Process ${known.pid} does not end, even when killed.`)
}
