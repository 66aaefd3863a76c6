// The page of settings, from the JSON Schema of the project file.

import { code, page, sentence, table } from './markdown.js'

const HEAD = ['setting', 'takes', 'default', 'meaning']

const TYPE_MEANING = 'Chooses this kind, and with it the settings in this table.'

const TYPE_WORDS = { string: 'text', object: 'a mapping', number: 'a number', boolean: '`true` or `false`' }

/** Texts with units are known by their patterns. */
const UNITS = [
  [/\(ms\|s\|m\|h\|d\|w\)/, 'a duration'],
  [/\|MiB\|/, 'a size'],
  [/forever/, 'a period, or `forever`'],
]

export function settingsPage(schema) {
  const lister = new Lister(schema.definitions)
  return page('Settings', [
    'Every setting of `millrace.yaml`. [The project file](../project-file.md) explains units and variables, and leads to the page of each section. `NAME` is a name of yours, and `[]` an item of a list.',
    ...Object.entries(schema.properties).flatMap(([name, section]) => [
      `## ${code(name)}`,
      ...(section.description ? [sentence(section.description)] : []),
      ...lister.tablesOf(name, section),
    ]),
  ])
}

class Lister {
  #definitions
  /** Where each group of settings was listed, by its text. A group that comes again is not listed again. */
  #listed = new Map()

  constructor(definitions) {
    this.#definitions = definitions
  }

  /** One for the settings in `schema`, and one for each `type` of a setting that has types. */
  tablesOf(path, schema, heading) {
    const found = { rows: [], typed: [] }
    this.#collect(path, '', schema, found)
    return [
      ...(heading ? [heading] : []),
      ...(found.rows.length > 0 ? [table(HEAD, found.rows)] : []),
      ...found.typed.flatMap(([at, group]) => {
        const title = `### ${code(at)} of type ${typesOf(group).map(code).join(', ')}`
        return this.tablesOf(at, group, title)
      }),
    ]
  }

  #collect(base, path, schema, found) {
    const whole = (at) => [base, at].filter(Boolean).join('.')
    const forms = this.#formsOf(schema)
    const hasTypes = forms.length > 1 && forms.every(typesOf)
    for (const form of forms) {
      if (hasTypes) found.typed.push([whole(path), form])
      else if (form.items) this.#collect(base, `${path}[]`, form.items, found)
      else if (form.properties) this.#list(base, path, form, found)
      else if (typeof form.additionalProperties === 'object')
        this.#collect(base, joined(path, 'NAME'), form.additionalProperties, found)
    }
  }

  #list(base, path, { properties, required = [] }, found) {
    const text = JSON.stringify(properties)
    const earlier = this.#listed.get(text)
    if (earlier && Object.keys(properties).length > 2) {
      found.rows.push([code(joined(path, '…')), '', '', `As under ${code(earlier)}.`])
      return
    }
    this.#listed.set(text, joined(base, path))
    for (const [name, setting] of Object.entries(properties)) {
      const ofType = name === 'type' && typesOf({ properties }) ? TYPE_MEANING : undefined
      const description = setting.description ?? this.#formsOf(setting)[0].description ?? ofType
      const fallback = required.includes(name) ? 'required' : defaultOf(setting)
      found.rows.push([code(joined(path, name)), this.#wordsFor(setting), fallback, sentence(description)])
      this.#collect(base, joined(path, name), setting, found)
    }
  }

  /** The alternatives that a setting may take, without the null that stands for an empty one. */
  #formsOf(schema) {
    if (schema.$ref) return this.#formsOf(this.#definitions[schema.$ref.split('/').at(-1)])
    const forms = schema.anyOf ?? schema.oneOf ?? schema.allOf
    if (forms) return forms.flatMap((form) => this.#formsOf(form))
    return [schema.type].flat().flatMap((type) => (type === 'null' ? [] : [{ ...schema, type }]))
  }

  #wordsFor(schema) {
    return [...new Set(this.#formsOf(schema).map(wordsFor))].join('; ')
  }
}

function wordsFor(form) {
  const values = 'const' in form ? [form.const] : form.enum
  if (values) return values.map(code).join(', ')
  if (form.type === 'array') return form.maxItems ? `a list of up to ${form.maxItems}` : 'a list'
  if (form.type === 'integer') return rangeOf(form)
  const [, unit] = UNITS.find(([pattern]) => pattern.test(form.pattern ?? '')) ?? []
  return unit ?? TYPE_WORDS[form.type] ?? 'any value'
}

function rangeOf({ minimum, maximum }) {
  const [least, most] = [minimum, maximum].map((bound) =>
    Math.abs(bound) < Number.MAX_SAFE_INTEGER ? bound.toLocaleString('en') : undefined,
  )
  return most ? `${least} to ${most}` : `a whole number${least ? ` from ${least}` : ''}`
}

function defaultOf({ default: value }) {
  const isEmpty = value === undefined || value === '' || ['{}', '[]'].includes(JSON.stringify(value))
  return isEmpty ? '' : code(value)
}

function typesOf({ properties }) {
  const { type } = properties ?? {}
  return type?.const ? [type.const] : type?.enum
}

function joined(path, name) {
  return [path, name].filter(Boolean).join('.')
}
