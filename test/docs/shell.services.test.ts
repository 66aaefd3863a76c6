// Runs each page's commands from top to bottom, and compares what they print with what the page shows.
// It needs no server, but bash, curl, jq, openssl and Mosquitto's clients.

import { setTimeout } from 'node:timers/promises'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { installMosquitto, type Mosquitto } from '../../scripts/services/mosquitto.js'
import { INSTALL_TIMEOUT_MS } from '../support/clone.ts'
import { type Block, isShell, PAGES, type Page, parsePage, type Step, stepsOf } from './pages.ts'
import { merged, placed, settingsOf } from './projects.ts'
import { Reader } from './reader.ts'
import { startOf } from './starts.ts'
import { type Result, Warm } from './warm.ts'

/** What differs from run to run: times, sizes of files, and whatever a page leaves out as `…`. */
const VARYING = /\d{4}-\d\d-\d\dT[\d:.]+Z|[\d.]+ [KM]iB|…/
/** Beside a server, a command may come before the work that it shows. */
const TRIES_MAX = 11
/** These are not tried again. */
const WRITES = /(?<!\S)(send|import|insert|publish|mosquitto_pub|-d|--data-binary) /
/** A command must succeed, unless a comment on it ends like `# exits with 3`. */
const STATUS = /#.*\bexits with (\d+)$/

const [commands, server] = [new Warm(), new Warm()]
let mosquitto: Mosquitto

beforeAll(async () => {
  mosquitto = await installMosquitto()
}, INSTALL_TIMEOUT_MS)

afterAll(() => Promise.all([commands, server].map(({ process }) => process.stop('SIGKILL'))))

const isRun = (block: Block): boolean => isShell(block) && !block.marks.needs

test.each(PAGES.filter(({ blocks }) => blocks.some(isRun)))('$path works as it says', follow)

test.each([
  ['fails', '```sh\nmillrace dump customer360\n```', /millrace dump customer360.*status 2/s],
  ['fails in a pipe', '```sh\nfalse | cat\n```', /status 1/],
  ['fails with the right output', '```console\n$ echo 1; false\n1\n```', /status 1/],
  ['should fail', '```sh\ntrue # exits with 3\n```', /status 0/],
  ['prints something else', '```console\n$ echo 12\n1\n```', /printed:\n12/],
])('a page is faulted for a command that %s', async (_, text, fault) => {
  await expect(follow(parsePage('docs/new.md', text))).rejects.toThrow(fault)
})

async function follow(page: Page): Promise<void> {
  const reader = new Reader({ commands, server, mosquitto })
  const { given, instead, files = {}, prepare } = startOf(page)
  for (const [name, text] of Object.entries(files)) reader.write(name, text)
  if (given) await reader.addSettings(settingsOf(given))
  let preparation = prepare
  for (const block of page.blocks) {
    const { file, at } = block.marks
    if (file === 'millrace.yaml')
      await reader.addSettings(merged(placed(settingsOf(block.text), at), settingsOf(instead)))
    else if (file) reader.write(file, block.text)
    if (!isRun(block)) continue
    await preparation?.(reader, (command) => take({ command, shown: '' }, 'starts.ts', reader))
    preparation = undefined
    for (const step of stepsOf(block)) await take(step, block.place, reader)
  }
}

async function take({ command, shown }: Step, place: string, reader: Reader): Promise<void> {
  const expected = Number(STATUS.exec(command)?.[1] ?? 0)
  const isRight = ({ status, output }: Result): boolean =>
    status === expected && (shown === '' || patternOf(shown).test(trimmed(output)))
  let result = await reader.run(command)
  const mayWait = reader.isServing && !WRITES.test(command)
  for (let tries = 1; mayWait && !isRight(result) && tries < TRIES_MAX; tries++) {
    await setTimeout(10 * 2 ** tries)
    result = await reader.run(command)
  }
  const told = `${place}: ${command}\nended with status ${result.status}, and printed:\n${result.output}`
  expect(isRight(result), told).toBe(true)
}

function patternOf(shown: string): RegExp {
  const parts = trimmed(shown).split(VARYING)
  return new RegExp(`^${parts.map((part) => part.replace(/[^\w\s]/g, '\\$&')).join('.*')}$`, 's')
}

function trimmed(text: string): string {
  return text.replace(/ +$/gm, '').trim()
}
