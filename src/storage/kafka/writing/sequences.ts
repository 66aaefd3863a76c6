import type { Stamp } from '../records/encode.ts'

const SEQUENCES = 2 ** 31
const EPOCH_MAX = 2 ** 15 - 1

/** A producer's identity, and how far it has numbered its messages in each partition. */
export class Sequences {
  readonly #first: Stamp
  readonly #next = new Map<string, Stamp>()
  /** Whether a partition has used up its epochs, so that only a new identity can go on. */
  isSpent = false

  constructor(producerId: bigint, epoch: number, transactional: boolean) {
    this.#first = { producerId, epoch, sequence: 0, transactional }
  }

  get producerId(): bigint {
    return this.#first.producerId
  }

  get epoch(): number {
    return this.#first.epoch
  }

  stamp(place: string): Stamp {
    return this.#next.get(place) ?? this.#first
  }

  advance(place: string, count: number): void {
    const stamp = this.stamp(place)
    this.#next.set(place, { ...stamp, sequence: (stamp.sequence + count) % SEQUENCES })
  }

  /**
   * Numbers a partition from 0 again, under a later epoch, so that a batch still on its way cannot land
   * after the next one. False if that cannot be: a transaction's epoch is the coordinator's to give.
   */
  restart(place: string): boolean {
    const stamp = this.stamp(place)
    if (stamp.transactional) return false
    this.isSpent ||= stamp.epoch + 1 >= EPOCH_MAX
    if (!this.isSpent) this.#next.set(place, { ...stamp, epoch: stamp.epoch + 1, sequence: 0 })
    return !this.isSpent
  }
}
