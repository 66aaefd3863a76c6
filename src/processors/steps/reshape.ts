import { eachField, itemTexts } from '../../model/json-text.ts'
import { type Disguise, hasher, masker } from './disguise.ts'
import { StepFailure } from './failure.ts'
import { type Fields, put, textOf } from './record-text.ts'
import { outersOf, type Rules } from './rules.ts'

/** What happens to one field. */
interface Rule {
  pick?: 'whole' | 'part'
  isDropped?: boolean
  disguise?: Disguise
  /** Its path in the output, if it is renamed. */
  to?: string
  /** Other rules name fields inside it. */
  hasInner?: boolean
}

/** What begins the paths of an object's fields, as they arrive and in the output. */
interface Place {
  readonly from: string
  readonly to: string
  readonly isPicking: boolean
}

/** A renamed value, on its way out to the object that holds its new place. */
interface Move {
  readonly from: string
  readonly to: string
  readonly json: string
}

const WHOLE: Place = { from: '', to: '', isPicking: false }
const PICKED: Place = { ...WHOLE, isPicking: true }
const NONE: readonly string[] = []

/** Does `pick`, `drop`, `mask`, `hash` and `rename` in one pass over the text. Other values keep their spelling. */
export class Reshaper {
  readonly #rules = new Map<string, Rule>()
  readonly #top: Place

  constructor({ picked, hidden, maskings, renames }: Rules, hashKey: string | undefined) {
    this.#top = picked ? PICKED : WHOLE
    for (const field of picked ?? []) {
      this.#ruleFor(field).pick = 'whole'
      for (const outer of outersOf(field)) this.#ruleFor(outer).pick ??= 'part'
    }
    for (const { step, field } of hidden) {
      const rule = this.#ruleFor(field)
      if (step === 'drop') rule.isDropped = true
      else rule.disguise = step === 'hash' ? hasher(hashKey) : masker(maskings.get(field) ?? {})
    }
    for (const [from, to] of renames) this.#ruleFor(from).to = to
  }

  /** `pick` keeps the fields of the message's key too. */
  record(text: string, keyNames: readonly string[]): string {
    return this.#object(text, this.#top, [], keyNames)
  }

  key(text: string, keyNames: readonly string[]): string {
    const isNamed = keyNames.some((name) => {
      const rule = this.#rules.get(name)
      return rule?.disguise || rule?.to || rule?.hasInner
    })
    return isNamed ? this.#object(text, WHOLE, [], NONE) : text
  }

  #ruleFor(field: string): Rule {
    const rule = this.#rules.get(field) ?? {}
    this.#rules.set(field, rule)
    for (const outer of outersOf(field))
      this.#rules.set(outer, Object.assign(this.#rules.get(outer) ?? {}, { hasInner: true }))
    return rule
  }

  #object(text: string, place: Place, leaving: Move[], kept: readonly string[]): string {
    const fields: Fields = new Map()
    const moves: Move[] = []
    eachField(text, (name, written) => {
      const from = place.from + name
      const rule = this.#rules.get(from)
      const isPicking = place.isPicking && rule?.pick !== 'whole' && !kept.includes(name)
      if (rule?.isDropped || (isPicking && !rule?.pick)) return
      if (!rule) return void fields.set(name, written)
      const to = rule.to ?? place.to + name
      let json: string | undefined = written
      if (rule.hasInner) json = this.#inside(json, { from: `${from}.`, to: `${to}.`, isPicking }, moves)
      if (json === undefined) return
      if (rule.disguise) json = disguised(json, rule.disguise)
      if (rule.to === undefined) return void fields.set(name, json)
      moves.push({ from, to, json })
      // Holds its place in the order. It is put again below, over any field that arrived with the name.
      if (to.startsWith(place.to) && !to.includes('.', place.to.length))
        fields.set(to.slice(place.to.length), json)
    })
    for (const move of moves.sort((a, b) => a.to.length - b.to.length)) {
      if (move.to.startsWith(place.to)) put(fields, move.to.slice(place.to.length).split('.'), move.json)
      else leaving.push(move)
    }
    return textOf(fields)
  }

  /** Undefined for a value that has no parts to pick. */
  #inside(json: string, place: Place, leaving: Move[]): string | undefined {
    if (json.startsWith('{')) return this.#object(json, place, leaving, NONE)
    if (!json.startsWith('[')) return place.isPicking && json !== 'null' ? undefined : json
    const moves: Move[] = []
    const items = itemTexts(json).flatMap((item) => this.#inside(item, place, moves) ?? [])
    const [move] = moves
    if (!move) return `[${items.join(',')}]`
    const cause = `"${move.from}" is in a list, and so cannot be moved out to "${move.to}".`
    throw new StepFailure(`${cause} Give it a name that begins with "${place.to}".`)
  }
}

/** A list stays a list, so that a join on its items still works. */
function disguised(json: string, disguise: Disguise): string {
  if (json === 'null') return json
  if (!json.startsWith('[')) return disguise(json)
  return `[${itemTexts(json).map((item) => disguised(item, disguise))}]`
}
