// The worker's side of snare-file.ts. The two speak through files in the project's folder.

import { existsSync, readFileSync, renameSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const POLL_MS = 10
const pause = new Int32Array(new SharedArrayBuffer(4))

/** The text of a snare, if it is set. */
export function readSnare(file) {
  return unlessGone(() => readFileSync(file, 'utf8'))
}

/** Springs a snare, and keeps the caller waiting. The rest of the process goes on. */
export async function hold(file, prefix = file) {
  const isSprung = spring(file, prefix)
  while (isSprung()) await sleep(POLL_MS)
}

/** Springs a snare, and halts all stages. */
export function block(file) {
  const isSprung = spring(file, file)
  while (isSprung()) Atomics.wait(pause, 0, 0, POLL_MS)
}

/** Only one caller can take the file. Gives a test of whether that one is still to wait. */
function spring(file, prefix) {
  const taken = `${prefix}.${process.pid}`
  const isOurs = unlessGone(() => renameSync(file, taken) ?? true)
  return () => isOurs && existsSync(taken)
}

function unlessGone(act) {
  try {
    return act()
  } catch (error) {
    if (error.code !== 'ENOENT') throw error
  }
}
