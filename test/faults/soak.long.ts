// Steady traffic and no faults, over a bounded set of keys and with short retention.

import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { minutesOr, SEED, SET_UPS } from './choices.ts'
import { expectNoCrash, expectStarted } from './flow.ts'
import { expectIntact } from './oracle.ts'
import { openRig } from './rig/rig.ts'
import { Traffic } from './rig/traffic.ts'
import { trendsOf, type Usage, usageOf } from './usage.ts'

const MINUTES = minutesOr(30)
const BEAT_MS = 150
const SAMPLES_PER_MINUTE = 6

test.for(SET_UPS)(`%s: memory, file handles and disk level off within ${MINUTES} minutes`, async (setUp) => {
  const rig = await openRig({ setUp, seed: SEED, bounds: { retention: '1m', members: 400 } })
  await expectStarted(rig)
  const traffic = new Traffic(rig, BEAT_MS)
  const samples: Usage[] = []
  while (samples.length < MINUTES * SAMPLES_PER_MINUTE) {
    await sleep(60_000 / SAMPLES_PER_MINUTE)
    expectNoCrash(rig)
    const minute = samples.push(usageOf(rig)) / SAMPLES_PER_MINUTE
    if (Number.isInteger(minute))
      process.stdout.write(`minute ${minute}, ${traffic.beats} beats: ${JSON.stringify(samples.at(-1))}\n`)
  }
  await traffic.stop()
  const trends = trendsOf(samples)
  console.table(trends)
  console.table(await expectIntact(rig))
  // Anything levels off on a machine that is too busy to keep the traffic up.
  expect(traffic.beats, 'beats of traffic').toBeGreaterThan((0.95 * MINUTES * 60_000) / BEAT_MS)
  expect(trends.filter(({ isLevel }) => !isLevel)).toEqual([])
})
