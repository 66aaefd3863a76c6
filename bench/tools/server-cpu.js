import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

/** Linux counts a process's time in hundredths of a second, whatever its clock's rate. */
const TICKS_PER_SECOND = 100

/**
 * Begins to count the CPU time of a server.
 * @param {import('../../scripts/services/index.js').Servers} servers
 * @param {string} name
 * @returns {() => number} The seconds since.
 */
export function countCpu(servers, name) {
  const { pid } = servers.status(name)
  const start = cpuSecondsOf(pid)
  return () => cpuSecondsOf(pid) - start
}

/** @param {number} pid */
export function cpuSecondsOf(pid) {
  if (!existsSync('/proc')) {
    const time = execFileSync('ps', ['-o', 'time=', '-p', `${pid}`], { encoding: 'utf8' })
    return time.split(':').reduce((seconds, part) => seconds * 60 + Number(part), 0)
  }
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ')
  const [user, system] = fields.slice(11, 13).map(Number)
  return (user + system) / TICKS_PER_SECOND
}
