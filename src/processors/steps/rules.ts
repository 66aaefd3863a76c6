// A field is named by its dotted path. A dot stands for a step inside, or for a dot in a name, as in a CSV header.

import type { Path } from '../../model/json.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import type { Masking, StepSettings } from './settings.ts'

export type HidingStep = 'drop' | 'mask' | 'hash'

export interface Named<Step extends string = string> {
  readonly step: Step
  readonly field: string
  /** Of the setting. */
  readonly path: Path
}

/** Whether `field` is `outer`, or lies inside it. */
export function isWithin(field: string, outer: string): boolean {
  return field === outer || field.startsWith(`${outer}.`)
}

export function overlap(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a)
}

/** The fields around this one, from the outside in. */
export function outersOf(field: string): string[] {
  return [...field.matchAll(/\./g)].map(({ index }) => field.slice(0, index))
}

/** What `pick`, `drop`, `mask`, `hash` and `rename` say of fields. */
export class Rules {
  /** With the fields that the stream's definition names. Undefined if all stay. */
  readonly picked: readonly string[] | undefined
  readonly hidden: readonly Named<HidingStep>[]
  readonly maskings: ReadonlyMap<string, Masking>
  readonly renames: ReadonlyMap<string, string>
  /** Every field that the settings name as it arrives. */
  readonly named: readonly Named[]

  constructor(
    { pick, drop = [], mask = [], hash = [], rename = {} }: StepSettings,
    { key, variation, deleted, archived }: StreamDefinition,
  ) {
    const marks = [variation, deleted, archived].flatMap((path) => path?.join('.') ?? [])
    this.picked = pick && [...pick, ...key, ...marks]
    this.hidden = [...namedBy('drop', drop), ...namedBy('mask', mask), ...namedBy('hash', hash)]
    this.maskings = new Map(
      Array.isArray(mask) ? [] : Object.entries(mask).map(([field, masking]) => [field, masking ?? {}]),
    )
    this.renames = new Map(Object.entries(rename).filter(([from, to]) => from !== to))
    this.named = [...namedBy('pick', pick ?? []), ...this.hidden, ...namedBy('rename', rename)]
  }

  /** Whether some values must not come out. */
  get hides(): boolean {
    return this.picked !== undefined || this.hidden.length > 0
  }

  get reshapes(): boolean {
    return this.hides || this.renames.size > 0
  }

  /** Whether `pick` keeps the field, or a part of it. */
  isPicked(field: string): boolean {
    return this.picked?.some((picked) => overlap(field, picked)) ?? true
  }

  /** The step that hides the field, or one around it. */
  hiderOf(field: string): Named<HidingStep> | undefined {
    return this.hidden.find((hidden) => isWithin(field, hidden.field))
  }

  isHidden(field: string): boolean {
    return !this.isPicked(field) || this.hiderOf(field) !== undefined
  }

  /** Where the field stands in the output. */
  renamed(field: string): string {
    const from = [...outersOf(field), field].findLast((outer) => this.renames.has(outer))
    return from === undefined ? field : this.renames.get(from) + field.slice(from.length)
  }

  /** The step that would spoil a field on which readers rely. Only a key may be hashed. */
  spoilerOf(field: string, isKey: boolean): Named | undefined {
    const hider = this.hidden.find((each) => overlap(field, each.field) && !(isKey && each.step === 'hash'))
    const output = this.renamed(field)
    const [from] = [...this.renames].find(([from, to]) => !overlap(from, field) && overlap(to, output)) ?? []
    return hider ?? (from === undefined ? undefined : { step: 'rename', field: from, path: ['rename', from] })
  }
}

function namedBy<Step extends string>(step: Step, fields: readonly string[] | object): Named<Step>[] {
  return Array.isArray(fields)
    ? fields.map((field, at) => ({ step, field, path: [step, at] }))
    : Object.keys(fields).map((field) => ({ step, field, path: [step, field] }))
}
