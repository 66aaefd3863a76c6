import type { Context, Liquid, LiquidError, Output, Template, Value } from 'liquidjs'
import type { Json } from '../../../model/json.ts'
import { messageOf } from '../../../model/problem.ts'
import { shorten } from '../../../model/shorten.ts'
import { suggest } from '../../../model/suggest.ts'
import { type Facts, type Format, TemplateFault, UNSUBSCRIBE_URL } from '../printing.ts'
import { ALLOCATIONS_MAX, BoundedOutput, engineFor, FILE_TAGS, RENDER_MS_MAX } from './engine.ts'
import { library } from './library.ts'
import { PastLimit, parseBounded } from './parsing.ts'
import { classes } from './values.ts'

const SHOWN_LENGTH_MAX = 200

export class LiquidTemplate {
  readonly #liquid: Liquid
  readonly #parts: Template[]

  /** Throws what `syntaxProblem` explains. */
  constructor(source: string, format: Format) {
    this.#liquid = engineFor(format)
    this.#parts = parseBounded(this.#liquid, source)
    for (const value of valuesIn(this.#parts, this.#liquid)) {
      checkOperands(value)
      relaxDefaults(value)
    }
  }

  get usesUnsubscribeUrl(): boolean {
    return this.#liquid.globalVariablesSync(this.#parts, { partials: false }).includes(UNSUBSCRIBE_URL)
  }

  /** Throws a `TemplateFault`. */
  render(facts: Facts): string {
    const { renderer } = this.#liquid
    return this.#run(facts, false, (context) =>
      renderer.renderTemplates(this.#parts, context, new BoundedOutput()),
    ) as string
  }

  /** What the first output would print, before its filters. Throws a `TemplateFault`. */
  value(facts: Facts): Json {
    const { initial } = (this.#parts[0] as Output).value
    return library().toValue(this.#run(facts, true, (context) => initial.evaluate(context, false))) as Json
  }

  #run(facts: Facts, keepsEmpty: boolean, work: (context: Context) => unknown): unknown {
    try {
      return library().toValueSync(work(new (classes().FactsContext)(this.#liquid, facts, keepsEmpty)))
    } catch (error) {
      throw faultOf(error as LiquidError)
    }
  }
}

export function syntaxProblem(error: unknown, format: Format): { cause: string; fix: string } {
  const { filters, tags } = engineFor(format)
  const message = messageOf(error).replace(/\s+/g, ' ')
  const [, what = message, line, column] = /^(.*?), line:(\d+), col:(\d+)$/.exec(message) ?? []
  const place = line ? ` at its line ${line}, column ${column}` : ''
  const cause = `the template is at fault${place}: ${shorten(what, SHOWN_LENGTH_MAX)}.`
  if (((error as LiquidError).originalError ?? error) instanceof PastLimit)
    return { cause, fix: 'Simplify it.' }
  const [, filter, tag] = /^undefined filter: (.*)|^tag "(.*)" not found/.exec(what) ?? []
  if (filter !== undefined) return { cause, fix: suggest(filter, Object.keys(filters)) }
  if (tag === undefined)
    return { cause, fix: 'Correct it. To print {{ or {%, put it within {% raw %} and {% endraw %}.' }
  if (FILE_TAGS.includes(tag)) return { cause, fix: 'Templates read no files. Put the text itself here.' }
  return { cause, fix: suggest(tag, Object.keys(tags)) }
}

/** Liquid looks up the filters of `cycle` only as it renders, so that is done here. */
function* valuesIn(parts: readonly Template[], liquid: Liquid): Generator<Value> {
  const { Value, TypeGuards, toValueSync } = library()
  for (const part of parts) {
    for (const argument of part.arguments?.() ?? []) {
      if (argument instanceof Value) yield argument
      else if (TypeGuards.isFilteredValueToken(argument)) yield new Value(argument, liquid)
    }
    if (part.children) yield* valuesIn(toValueSync(part.children(false, true)), liquid)
  }
}

/** Liquid would read `first name` as `first`. */
function checkOperands({ initial: { postfix } }: Value): void {
  const operators = postfix.filter(library().TypeGuards.isOperatorToken)
  const joins = operators.filter(({ operator }) => operator !== 'not').length
  if (postfix.length - operators.length <= joins + 1) return
  const words = postfix.map((token) => token.getText()).join(' ')
  throw new Error(`"${words}" is not one value. A field with a space in its name is written ["first name"]`)
}

/** Lets the argument of `default` be missing where it is not needed, or where another `default` follows. */
function relaxDefaults({ filters }: Value): void {
  const { toValueSync, UndefinedVariableError } = library()
  for (const [index, filter] of filters.entries()) {
    if (filter.name !== 'default') continue
    const render = filter.render.bind(filter)
    filter.render = (value, context) => {
      try {
        return toValueSync(render(value, context))
      } catch (error) {
        const isNeeded = (value ?? false) === false || value.length === 0
        if (error instanceof UndefinedVariableError && (!isNeeded || filters[index + 1]?.name === 'default'))
          return value
        throw error
      }
    }
  }
}

function faultOf(error: LiquidError): TemplateFault {
  const original = error.originalError ?? error
  if (original instanceof TemplateFault) return original
  const shown = shorten(error.token?.getText().replace(/\s+/g, ' ') ?? '', SHOWN_LENGTH_MAX)
  if (error instanceof library().UndefinedVariableError) {
    const fix = `Give it in the record, or allow for its absence with {{ ${shown} | default: "…" }} or {% if ${shown} %}.`
    return new TemplateFault(`needs the field "${shown}", which is missing, null or empty. ${fix}`)
  }
  if (original.message === 'template render limit exceeded')
    return new TemplateFault(`takes over ${RENDER_MS_MAX} ms. Shorten its loops, as with limit.`)
  if (original.message === 'memory alloc limit exceeded')
    return new TemplateFault(
      `makes over ${ALLOCATIONS_MAX} characters and items. Shorten its loops and texts.`,
    )
  const why = shorten(original.message, SHOWN_LENGTH_MAX)
  return new TemplateFault(`fails at ${shown}: ${why}. Correct the template or the record.`)
}
