import { setTimeout as sleep } from 'node:timers/promises'
import { onTestFinished } from 'vitest'
import type { Rig } from './rig.ts'

/** Beats that are late by up to this are made up for. */
const CATCH_UP_MS = 5000
const BEATS_PER_PROMOTION = 4
/** Mails are the slowest path. While they lag, promotions trickle, or a busy machine would never catch up. */
const LAG = { promotionsMax: 8, beatsPerPromotion: 40 }

/** At each beat the shop commits a transaction, and one of the sensors publishes. */
export class Traffic {
  beats = 0
  #isStopping = false
  readonly #ended: Promise<void>

  constructor(rig: Rig, beatMs: number) {
    this.#ended = this.#run(rig, beatMs)
    onTestFinished(() => this.stop())
  }

  stop(): Promise<void> {
    this.#isStopping = true
    return this.#ended
  }

  async #run({ shop, sensors, postOffice }: Rig, beatMs: number): Promise<void> {
    let dueMs = performance.now()
    while (!this.#isStopping) {
      const beat = this.beats++
      sensors[beat % sensors.length].publish()
      await shop.change()
      const isLagging = shop.promotions - postOffice.latestPromotion > LAG.promotionsMax
      if (beat % (isLagging ? LAG.beatsPerPromotion : BEATS_PER_PROMOTION) === 0) await shop.promote()
      dueMs = Math.max(dueMs + beatMs, performance.now() - CATCH_UP_MS)
      await sleep(Math.max(0, dueMs - performance.now()))
    }
  }
}
