import { read } from '../../filter/values.ts'
import { decodeAll, encode } from '../../model/code.ts'
import { isNumber } from '../../model/exact-number.ts'
import { ExactSum } from '../../model/exact-sum.ts'
import { type Json, type JsonObject, stringifyJson } from '../../model/json.ts'
import { isExtreme, type Measure } from '../result.ts'
import { isOrdered } from '../sorting.ts'

/** What is known of one measure. */
interface Figure {
  readonly measure: Measure
  /** The records that it counts, or whose numbers it sums. */
  count: number
  /** Numbers that are too long to sum. */
  unsummed: number
  readonly sum: ExactSum
  /** The code of the least or greatest value. */
  extreme: string | undefined
}

type SavedFigure = readonly [count: number, unsummed: number, sum: string]

/** An aggregate in the making. Counts and sums can be undone, saved and added up; extremes cannot. */
export class Tally {
  readonly #figures: readonly Figure[]

  constructor(measures: readonly Measure[]) {
    this.#figures = measures.map((measure) => ({
      measure,
      count: 0,
      unsummed: 0,
      sum: new ExactSum(),
      extreme: undefined,
    }))
  }

  /** Counts and sums a record. With `sign` -1, takes it out again. */
  add(record: JsonObject, sign: 1 | -1): void {
    for (const figure of this.#figures) {
      const { operator, path } = figure.measure
      const value = path ? (read(record, path) ?? null) : record
      if (operator === 'count') figure.count += value === null ? 0 : sign
      else if (isExtreme(figure.measure) || !isNumber(value)) continue
      else if (figure.sum.add(value, sign)) figure.count += sign
      else figure.unsummed += sign
    }
  }

  /** Has the record's values compete for `min` and `max`. */
  compare(record: JsonObject): void {
    for (const figure of this.#figures) {
      const { operator, path = [] } = figure.measure
      const value = isExtreme(figure.measure) ? read(record, path) : undefined
      if (!isOrdered(value)) continue
      const code = encode(value)
      if (figure.extreme === undefined || code < figure.extreme === (operator === 'min'))
        figure.extreme = code
    }
  }

  /** Undefined if there is nothing to save. */
  save(): string | undefined {
    const saved = this.#figures.map(({ count, unsummed, sum }): SavedFigure => [count, unsummed, String(sum)])
    return saved.flat().every((part) => String(part) === '0') ? undefined : JSON.stringify(saved)
  }

  addSaved(text: string): void {
    for (const [index, [count, unsummed, sum]] of (JSON.parse(text) as SavedFigure[]).entries()) {
      const figure = this.#figures[index] as Figure
      figure.count += count
      figure.unsummed += unsummed
      figure.sum.addText(sum)
    }
  }

  /** The object that a document shows. */
  text(): string {
    const fields = this.#figures.map((figure) => `${JSON.stringify(figure.measure.name)}:${textOf(figure)}`)
    return `{${fields.join(',')}}`
  }
}

function textOf({ measure: { operator }, count, unsummed, sum, extreme }: Figure): string {
  if (operator === 'count') return String(count)
  if (unsummed > 0) return 'null'
  if (operator === 'sum') return String(sum)
  if (operator === 'avg') return count > 0 ? sum.meanOf(count) : 'null'
  return extreme === undefined ? 'null' : stringifyJson(decodeAll(extreme)[0] as Json)
}
