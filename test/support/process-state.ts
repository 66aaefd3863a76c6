import { execFile } from 'node:child_process'
import type { Running } from './workspace.ts'

const LOG_LINES = 15

/** For a process that has fallen silent: tells one that is dead from one that is stopped, spinning or waiting. */
export async function describeProcess({ child, stderr }: Running): Promise<string> {
  const end = child.signalCode ?? child.exitCode
  const state = end === null ? `has these threads:\n${await threadsOf(child.pid)}` : `has ended with ${end}.`
  const log = stderr.trimEnd().split('\n').slice(-LOG_LINES).join('\n')
  return `At ${new Date().toISOString()}, process ${child.pid} ${state}\nIts log ends with:\n${log}`
}

function threadsOf(pid: number | undefined): Promise<string> {
  const args = ['-L', '-o', 'tid,stat,time,wchan:24,comm', '-p', String(pid)]
  return new Promise((resolve) => execFile('ps', args, (error, stdout) => resolve(error?.message ?? stdout)))
}
