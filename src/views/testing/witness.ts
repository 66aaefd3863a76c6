import assert from 'node:assert/strict'
import type { Message } from '../../model/message.ts'
import type { StoredDocument } from '../documents.ts'
import { StateRow, type ViewState } from '../stored/state.ts'
import type { View } from '../view.ts'
import { plan } from './plan.ts'
import { AMPLE_BYTES, type Definition } from './random-views.ts'
import type { Rig } from './rig.ts'
import { assertStored } from './stored.ts'
import type { Emission } from './subscriber.ts'

/** Watches, commit by commit, what the readers of a view see while its definition changes. */
export class Witness {
  /** The definition whose documents readers see. */
  served: Definition
  readonly #rig: Rig
  readonly #name: string
  readonly #definitions = new Map<string, Definition>()
  #view: View
  #state: ViewState | undefined
  #seen: readonly StoredDocument[] = []
  #checked: string | undefined
  /** Under a limit, a document may be of any earlier moment. */
  #wasLimited = false

  constructor(rig: Rig, name: string, definition: Definition) {
    this.#rig = rig
    this.#name = name
    this.served = definition
    this.#view = this.#note(definition)
  }

  async expect(definition: Definition): Promise<void> {
    this.#seen = await this.#rig.dump(this.#name)
    this.#view = this.#note(definition)
  }

  /**
   * During a rebuild, the documents must be those of one definition at the stage's position: at the takeover, and
   * whenever the stage says that it has settled. At a takeover, this gives the documents that readers saw before.
   */
  async afterCommit(history: () => readonly Message[]): Promise<readonly StoredDocument[] | undefined> {
    const { storage, runtime } = this.#rig
    const [last, state] = [this.#state, await (await StateRow.open(storage.store, this.#view)).read()]
    this.#state = state
    if (!state || (state.fingerprint === this.#view.fingerprint && !state.handover)) return undefined
    const tookOver = state.generation !== last?.generation
    const before = this.#seen
    this.served = this.#definitions.get(state.fingerprint) as Definition
    const { position, busy } = await runtime.ledger.progress(this.#name)
    this.#seen = await this.#rig.dump(this.#name)
    if (!this.#wasLimited && (tookOver || (!busy && position !== this.#checked))) {
      const counts = new Map<string, number>()
      const taken = history().filter(({ stream }) => {
        counts.set(stream, (counts.get(stream) ?? 0) + 1)
        return (counts.get(stream) as number) <= (storage.log.locate(stream, position).offsets.get(0) ?? 0)
      })
      assertStored(this.served, taken, this.#seen, [])
      this.#checked = position
    }
    return tookOver ? before : undefined
  }

  /** The stream tells only what readers see: no older version, and no delete of a document that is there. */
  async assertTold(emissions: readonly Emission[]): Promise<void> {
    if (!this.#state?.handover) return
    const documents = this.#rig.documents(this.#name)
    const heads = this.#state.shelf.heads.map(({ id }) => id)
    for (const { head, key, text } of emissions.filter((emission) => heads.includes(emission.head)))
      assert.equal(text, await documents.get([key], head), 'The stream is told what readers do not see')
  }

  #note(definition: Definition): View {
    const view = plan({ [this.#name]: definition.view }, definition.streams).views[0] as View
    this.#definitions.set(view.fingerprint, definition)
    this.#wasLimited ||= definition.documentBytesMax !== AMPLE_BYTES
    return view
  }
}
