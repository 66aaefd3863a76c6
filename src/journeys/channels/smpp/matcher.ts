import { randomUUID } from 'node:crypto'
import type { Connection } from '../../../connections/settings.ts'
import type { Effects } from '../../../runtime/stage.ts'
import { scanPages } from '../../../storage/paging.ts'
import type { Store, Table } from '../../../storage/store.ts'
import { digestOf } from '../../digest.ts'
import { lastSendKey, Notes, receiptKey } from '../../notes.ts'
import { type Response, responseMessage, type SendRef, timestampOf } from '../../topics.ts'
import { isOptOut, replyResponse } from '../replies.ts'
import type { Arrival } from './arrival.ts'
import { earlierPartId } from './receipt-ids.ts'

/** Beyond it, the oldest wait no longer. */
const WAITING_MAX = 10_000
const LOOK_MS_MIN = 20
const LOOK_MS_MAX = 5000

/** How long each waits: a receipt, beyond the time limit of its send; a reply for its send; a part for the others. */
const RECEIPT_WAIT_MS = 60_000
const REPLY_WAIT_MS = 5000
const PART_WAIT_MS = 60_000

interface Waiting {
  readonly arrival: Arrival
  readonly sinceMs: number
  /** When to look for its send again. It is 0 until the first look. */
  lookMs: number
  isStored: boolean
}

/**
 * Turns arrivals into responses. One may come before the engine has noted its send, so it waits, in the store:
 * left unanswered instead, a few receipts for another program's messages would fill the server's window.
 */
export class Matcher {
  readonly #connection: Connection<'smpp'>
  readonly #notes: Notes
  readonly #table: Table
  readonly #waiting = new Map<string, Waiting>()
  /** Receipts given up on since one was last matched. */
  strays = 0

  private constructor(connection: Connection<'smpp'>, notes: Notes, table: Table) {
    this.#connection = connection
    this.#notes = notes
    this.#table = table
  }

  static async open(connection: Connection<'smpp'>, store: Store): Promise<Matcher> {
    const table = await store.table({ name: `journeys/arrivals/${digestOf(connection.name)}` })
    const matcher = new Matcher(connection, await Notes.open(store), table)
    for await (const rows of scanPages(table, WAITING_MAX))
      for (const { key, value } of rows)
        matcher.#waiting.set(key, { ...JSON.parse(value), lookMs: 0, isStored: true })
    return matcher
  }

  /** When `settle` next has something to look at. */
  get dueMs(): number {
    return Math.min(...Array.from(this.#waiting.values(), ({ lookMs }) => lookMs))
  }

  add(arrival: Arrival, nowMs: number): void {
    const isPart = arrival.kind === 'reply' && arrival.reference !== undefined
    const key = isPart
      ? digestOf(`${arrival.address}/${arrival.reference}/${arrival.parts.length}`)
      : randomUUID()
    const earlier = this.#waiting.get(key)
    const known = earlier?.arrival.kind === 'reply' ? earlier.arrival.parts : []
    const whole = isPart
      ? { ...arrival, parts: arrival.parts.map((part, at) => part ?? known[at] ?? null) }
      : arrival
    this.#waiting.set(key, {
      arrival: whole,
      sinceMs: nowMs,
      lookMs: 0,
      isStored: earlier?.isStored ?? false,
    })
  }

  /** Once the effects are committed, all that was added is in a response or in the store. */
  async settle(nowMs: number, effects: Effects): Promise<void> {
    const excess = this.#waiting.size - WAITING_MAX
    const due = [...this.#waiting].filter(([, { lookMs }], at) => at < excess || lookMs <= nowMs)
    if (due.length === 0) return
    const sends = await this.#notes.sends(due.flatMap(([, { arrival }]) => this.#noteKeys(arrival)))
    for (const [at, [key, waiting]] of due.entries()) {
      const { arrival, sinceMs, lookMs, isStored } = waiting
      const [send, sendOfPart] = [sends[2 * at], sends[2 * at + 1]]
      if (at >= excess && Math.max(nowMs - sinceMs, 0) < this.#patienceMs(arrival, send ?? sendOfPart)) {
        if (lookMs === 0)
          effects.writes.push({ table: this.#table, key, value: JSON.stringify({ arrival, sinceMs }) })
        waiting.isStored = true
        waiting.lookMs = nowMs + Math.min(Math.max(nowMs - sinceMs, LOOK_MS_MIN), LOOK_MS_MAX)
        continue
      }
      this.#waiting.delete(key)
      if (isStored) effects.writes.push({ table: this.#table, key, value: null })
      if (arrival.kind === 'receipt') this.#count(send ?? sendOfPart, effects)
      const response = responseOf(waiting, send, sendOfPart)
      if (response) effects.messages.push(responseMessage('sms', response))
    }
  }

  /** Two for each: that of a whole send, and that of an earlier part. */
  #noteKeys(arrival: Arrival): string[] {
    if (arrival.kind === 'reply') return Array(2).fill(lastSendKey('sms', arrival.address))
    return [arrival.id, earlierPartId(arrival.id)].map((id) => receiptKey(this.#connection.name, id))
  }

  #patienceMs(arrival: Arrival, send: SendRef | undefined): number {
    if (arrival.kind === 'receipt') return send ? 0 : this.#connection.settings.timeout + RECEIPT_WAIT_MS
    if (arrival.parts.includes(null)) return PART_WAIT_MS
    return send || isOptOut(arrival.parts.join('')) ? 0 : REPLY_WAIT_MS
  }

  #count(send: SendRef | undefined, effects: Effects): void {
    this.strays = send ? 0 : this.strays + 1
    if (!send) effects.count('unmatched')
  }
}

function responseOf(
  { arrival, sinceMs }: Waiting,
  send?: SendRef,
  sendOfPart?: SendRef,
): Response | undefined {
  if (arrival.kind === 'reply')
    return replyResponse(arrival.address, arrival.parts.map((part) => part ?? '…').join(''), send, sinceMs)
  const { eventId, detail } = arrival
  const about = eventId === 'delivered' ? send : (send ?? sendOfPart)
  return about && { ...about, eventId, timestamp: timestampOf(sinceMs), address: arrival.address, detail }
}
