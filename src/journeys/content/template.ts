import type { Json, Path } from '../../model/json.ts'
import type { Report } from '../../model/problem.ts'
import { Refusal } from '../../streams/refusal.ts'
import type { Occasion } from './content.ts'
import { LiquidTemplate, syntaxProblem } from './liquid/liquid-template.ts'
import { PlainTemplate } from './plain-template.ts'
import { type Format, TemplateFault, UNSUBSCRIBE_URL } from './printing.ts'

const ONE_PATH = /^\{\{[^{}|]+\}\}$/
const SCRIPT_SCHEMES = ['javascript:', 'vbscript:', 'data:'].map((scheme) =>
  [...scheme].join(String.raw`\s*`),
)
/** The quote is the template's, as a value's are escaped. Browsers skip blanks before a scheme, and breaks within it. */
const SCRIPT_LINK = new RegExp(
  String.raw`(?:href|action)\s*=\s*["'][^!-\uffff]*(?:${SCRIPT_SCHEMES.join('|')})`,
  'i',
)

/** Throws a `Refusal`. */
export type Render<Result = string> = (occasion: Occasion) => Result

/** What a template's result must be, such as an address. */
export interface Form {
  /** Undefined where the text is no such thing. */
  read(text: string): string | undefined
  readonly expected: string
}

interface Options {
  readonly format?: Format
  readonly form?: Form
}

/** Parses the templates of one step, and reports their faults. */
export class Templates {
  usesUnsubscribeUrl = false
  readonly #report: Report
  readonly #withoutUrl: string | undefined

  /** @param withoutUrl The fix for a template that uses `unsubscribeUrl`, if these cannot have one. */
  constructor(report: Report, withoutUrl: string | undefined) {
    this.#report = report
    this.#withoutUrl = withoutUrl
  }

  text(path: Path, source: string, { format = 'text', form }: Options = {}): Render {
    const { plain, liquid } = this.#parse(path, source, format)
    if (plain?.isConstant) {
      const constant = form ? form.read(source) : source
      if (constant !== undefined) return () => constant
      const fix = 'Correct it, or name a field of the person as {{ field }}.'
      this.#report({ code: 'bad-address', path, cause: `this is not ${form?.expected}.`, fix })
    }
    const guardsLinks = format === 'html' && !SCRIPT_LINK.test(source)
    return refusing(path, (occasion) => {
      const text = plain?.render(occasion.scope) ?? liquid().render(occasion)
      if (guardsLinks && SCRIPT_LINK.test(text))
        throw new TemplateFault('gives a link to a script or to data. Correct the field that holds its URL.')
      const result = form ? form.read(text) : text
      if (result !== undefined) return result
      // The text is not shown, as it may come from a masked field.
      throw new TemplateFault(`does not give ${form?.expected}. Correct the fields that it reads: ${source}`)
    })
  }

  optional(path: Path, source: string | undefined, options?: Options): Render | undefined {
    return source === undefined ? undefined : this.text(path, source, options)
  }

  /** Like `text`, but a template that is just `{{ path }}` gives the value with its type. */
  value(path: Path, source: string): Render<Json> {
    if (!ONE_PATH.test(source)) return this.text(path, source)
    const { plain, liquid } = this.#parse(path, source, 'text')
    return refusing(path, (occasion) => plain?.value(occasion.scope) ?? liquid().value(occasion))
  }

  #parse(
    path: Path,
    source: string,
    format: Format,
  ): { plain: PlainTemplate | undefined; liquid(): LiquidTemplate } {
    const plain = PlainTemplate.parse(source, format)
    let parsed: LiquidTemplate | undefined
    const liquid = (): LiquidTemplate => {
      parsed ??= new LiquidTemplate(source, format)
      return parsed
    }
    try {
      if ((plain ?? liquid()).usesUnsubscribeUrl) this.#needUrl(path)
    } catch (error) {
      const { cause, fix } = syntaxProblem(error, format)
      this.#report({ code: 'bad-template', path, cause, fix })
      // A version that was sound may have been spoilt by a variable's new value.
      const refuse = (): never => {
        throw new TemplateFault(`cannot be read, as ${cause} ${fix}`)
      }
      return { plain: undefined, liquid: refuse }
    }
    return { plain, liquid }
  }

  #needUrl(path: Path): void {
    this.usesUnsubscribeUrl = true
    if (this.#withoutUrl === undefined) return
    const cause = `the template uses ${UNSUBSCRIBE_URL}, and there is none here.`
    this.#report({ code: 'no-unsubscribe-url', path, cause, fix: this.#withoutUrl })
  }
}

/** Names the template in what goes wrong with it. */
export function refusing<Result>(path: Path, render: Render<Result>): Render<Result> {
  return (occasion) => {
    try {
      return render(occasion)
    } catch (error) {
      if (!(error instanceof TemplateFault)) throw error
      const template = `the template "${path.join('.')}" of ${occasion.send.touchPointId}`
      throw new Refusal('Data validation', `${template} ${error.message}`)
    }
  }
}
