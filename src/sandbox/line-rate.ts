const LINES_PER_SECOND = 100
const BURST_LINES = 1000
const NOTICE_EVERY_MS = 10_000

/** Bounds the lines that a script's console sends to the log. */
export class LineRate {
  #allowance = BURST_LINES
  #filledMs = 0
  #dropped = 0
  #noticedMs = Number.NEGATIVE_INFINITY

  admit(nowMs: number): boolean {
    const earned = ((nowMs - this.#filledMs) * LINES_PER_SECOND) / 1000
    this.#allowance = Math.min(BURST_LINES, this.#allowance + earned)
    this.#filledMs = nowMs
    const admitted = this.#allowance >= 1
    if (admitted) this.#allowance--
    else this.#dropped++
    return admitted
  }

  /** How many lines were not admitted, or 0 if it is too soon to say so again. */
  takeDropped(nowMs: number): number {
    const dropped = this.#dropped
    if (dropped === 0 || nowMs - this.#noticedMs < NOTICE_EVERY_MS) return 0
    this.#dropped = 0
    this.#noticedMs = nowMs
    return dropped
  }
}
