import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

/** @typedef {{ cpuSeconds: number, peakBytes: number }} Usage */

export const BIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

const REPORT_USAGE = fileURLToPath(new URL('report-usage.cjs', import.meta.url))

/**
 * Starts the built `millrace`. `ended` rejects unless it exits with status 0.
 * @param {string[]} args
 * @param {{ cwd: string, signal: AbortSignal, stdout?: number, profileFolder?: string, preload?: string }} options
 * @returns {{ pid: number, stdout: import('node:stream').Readable, stop: () => void, ended: Promise<Usage> }}
 */
export function startCommand(args, { cwd, signal, stdout, profileFolder, preload }) {
  const profiling = profileFolder ? ['--cpu-prof', `--cpu-prof-dir=${profileFolder}`] : []
  const preloads = [REPORT_USAGE, preload ?? []].flat().flatMap((file) => ['--require', file])
  const child = spawn(process.execPath, [...profiling, ...preloads, BIN, ...args], {
    cwd,
    signal,
    killSignal: 'SIGKILL',
    stdio: ['ignore', stdout ?? 'pipe', 'pipe', 'pipe'],
  })
  const ended = Promise.all([once(child, 'close'), text(child.stderr), text(child.stdio[3])]).then(
    ([[status, killedBy], stderr, usage]) => {
      if (status === 0) return JSON.parse(usage)
      throw new Error(`millrace ${args.join(' ')} ended with ${killedBy ?? `status ${status}`}:\n${stderr}`)
    },
  )
  return { pid: child.pid, stdout: child.stdout, stop: () => child.kill('SIGTERM'), ended }
}
