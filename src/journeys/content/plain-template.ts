import { isNumber } from '../../model/exact-number.ts'
import { type Json, type JsonObject, type Path, valueAt } from '../../model/json.ts'
import { checkLength, escapeHtml, type Format, MARKUPS_MAX, UNSUBSCRIBE_URL } from './printing.ts'

const OUTPUT = /\{\{ *([a-z_]\w*(?:\.[a-z_]\w*)*) *\}\}/i
const MARKUP = /\{(?:[{%]|$)/
const KEYWORD = /^(?:true|false|nil|null|empty|blank|and|or|not|contains)$/

/** A template of text and `{{ path }}` alone, as most are. It gives what Liquid would, many times as fast. */
export class PlainTemplate {
  /** One more than there are paths. */
  readonly #texts: readonly string[]
  readonly #paths: readonly Path[]
  readonly #isHtml: boolean

  private constructor(texts: string[], paths: Path[], format: Format) {
    this.#texts = texts
    this.#paths = paths
    this.#isHtml = format === 'html'
  }

  /** Undefined for any other template. */
  static parse(source: string, format: Format): PlainTemplate | undefined {
    const parts = source.split(OUTPUT)
    const texts = parts.filter((_, index) => index % 2 === 0)
    const paths = parts.filter((_, index) => index % 2 === 1).map((path) => path.split('.'))
    const isPlain =
      !texts.some((text) => MARKUP.test(text)) && !paths.flat().some((name) => KEYWORD.test(name))
    return isPlain && paths.length <= MARKUPS_MAX ? new PlainTemplate(texts, paths, format) : undefined
  }

  get isConstant(): boolean {
    return this.#paths.length === 0
  }

  get usesUnsubscribeUrl(): boolean {
    return this.#paths.some(([name]) => name === UNSUBSCRIBE_URL)
  }

  /** Undefined where a path leads to an empty text, or to no text, number or boolean. Liquid then decides. */
  render(scope: JsonObject): string | undefined {
    let output = this.#texts[0] as string
    for (let index = 0; index < this.#paths.length; index++) {
      const value = valueAt(scope, this.#paths[index] as Path)
      if (typeof value === 'string' && value !== '') output += this.#isHtml ? escapeHtml(value) : value
      else if (typeof value === 'boolean' || isNumber(value)) output += String(value)
      else return undefined
      output += this.#texts[index + 1]
    }
    return checkLength(output)
  }

  /** What the first path leads to. */
  value(scope: JsonObject): Json | undefined {
    return valueAt(scope, this.#paths[0] as Path)
  }
}
