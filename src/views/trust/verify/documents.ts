import { formatBytes } from '../../../model/bytes.ts'
import { stringifyJson } from '../../../model/json.ts'
import type { Problem } from '../../../model/problem.ts'
import { counted } from '../../../runtime/operation-parts.ts'
import type { Row } from '../../../storage/store.ts'
import { documentTerms } from '../../serving/indexes/terms.ts'
import { hashOfValue, headIdIn, keyCodeIn, readMeta, UNSENT_EPOCH } from '../../stored/document-row.ts'
import type { View } from '../../view.ts'
import { isDocumentKey, isSameTerms, keyIn, objectIn, wrappedIn } from '../damage.ts'
import { known } from '../joiner.ts'
import type { Case, Ruling } from './audit.ts'
import { Recomputer } from './recompute.ts'
import { type Flaw, textFlaw } from './records.ts'
import type { Reporter } from './reporter.ts'
import type { Truth } from './truth.ts'

const HELD_KEYS_SHOWN = 5

const TOO_LARGE = Symbol('too large')
/** It rightly waits in the replay queue. */
const HELD = Symbol('held')

/** Undefined if there should be no document. */
type Expected = string | typeof TOO_LARGE | undefined

/** Holds the rows of the documents table to documents that are made anew. */
export class DocumentJudge {
  readonly #view: View
  readonly #bytesMax: number
  readonly #reporter: Reporter
  readonly #recomputer: Recomputer
  readonly #held = { count: 0, keys: [] as string[] }

  constructor(view: View, bytesMax: number, truth: Truth, reporter: Reporter) {
    this.#view = view
    this.#bytesMax = bytesMax
    this.#reporter = reporter
    this.#recomputer = new Recomputer(truth, view.shape, bytesMax)
  }

  async judge(each: Case): Promise<Ruling> {
    const { key, row, node } = each
    const [expected, round] = await this.#expect(each)
    const flaw = this.#flawOf(expected, row)
    if (!flaw) return row ? 'right' : 'rightly absent'
    const isKey = isDocumentKey(key)
    const shownKey = (isKey && keyIn(keyCodeIn(key))) || { unreadable: key }
    if (flaw === HELD) {
      const confirm = async (): Promise<void> => {
        if (this.#held.count++ < HELD_KEYS_SHOWN) this.#held.keys.push(stringifyJson(shownKey))
      }
      return { round, confirm }
    }
    const of = isKey && (this.#view.heads.length > 1 || !node) ? headIdIn(key) : undefined
    const isDistrusted = row !== undefined && !(flaw.kind === 'extra' && isSound(row))
    const uncounted = { wrong: 0, missing: expected === TOO_LARGE ? 0 : -1, extra: 1 }[flaw.kind]
    return this.#reporter.suspect(
      round,
      { ...flaw, subject: 'document', key: shownKey, of },
      { kind: 'document', key, isDistrusted, uncounted },
    )
  }

  /** Of the documents that readers lack, and no repair can give them. */
  heldBack(): Problem | undefined {
    const { count, keys } = this.#held
    if (count === 0) return undefined
    return {
      code: 'too-large',
      cause: `readers have an older version, or none, of ${counted(count, 'document')} too large to emit: ${keys.join(', ')}${count > keys.length ? ', …' : '.'}`,
      fix: `See \`millrace errors --stage ${this.#view.name}\`.`,
    }
  }

  async #expect({ node, entry }: Case): Promise<[Expected, round: number]> {
    if (!node || !entry) return [undefined, 0]
    const head = entry.text === null ? undefined : known(entry.key, entry.text)
    if (!head || !node.shows(head.record)) return [undefined, entry.round]
    const { text, round } = await this.#recomputer.document(node, head)
    const fits = text !== undefined && Buffer.byteLength(text) <= this.#bytesMax
    return [fits ? text : TOO_LARGE, Math.max(round, entry.round)]
  }

  #flawOf(expected: Expected, row: Row | undefined): Flaw | typeof HELD | undefined {
    if (expected === undefined) return row && { kind: 'extra' }
    const limit = (): string => formatBytes(this.#bytesMax)
    const wrong = (detail: string): Flaw => ({ kind: 'wrong', detail })
    const meta = row && readMeta(row.meta)
    if (expected === TOO_LARGE) {
      const detail = `it should be larger than ${limit()}, and so in the replay queue`
      return meta?.oversize ? HELD : { kind: row ? 'wrong' : 'missing', detail }
    }
    if (!row || !meta) return { kind: 'missing' }
    if (meta.oversize && meta.epoch !== UNSENT_EPOCH)
      return wrong(`it is held back as larger than ${limit()}, but fits`)
    const text = wrappedIn(row.value)
    if (text === undefined) return wrong('its row holds no document')
    const flaw = textFlaw(expected, text)
    if (flaw) return flaw
    if (meta.oversize) return HELD
    if (meta.epoch === UNSENT_EPOCH) return wrong('it is marked as not emitted')
    if (meta.hash !== hashOfValue(row.value)) return wrong('its text is right, but the hash beside it is not')
    const isIndexed = isSameTerms(documentTerms(this.#view.indexes, text) ?? [], row.terms)
    return isIndexed ? undefined : wrong('its index terms do not follow from its fields')
  }
}

/** Whether a delete can carry it as `before`. */
function isSound({ value, meta }: Row): boolean {
  return readMeta(meta).hash !== '' && objectIn(wrappedIn(value)) !== undefined
}
