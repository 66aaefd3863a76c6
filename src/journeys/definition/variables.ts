// A variable in a message may be a secret, so the store and the topics have its name, and the engine fills it in.
// Any other decides where people go. Its value is part of the version, which must stay as they entered it.

import { conceal } from '../../connections/conceal.ts'
import { expandVariables, mapTexts, type Secret } from '../../connections/environment.ts'
import { type Json, type Path, stringifyJson } from '../../model/json.ts'
import type { Report } from '../../model/problem.ts'
import type { JourneySettings } from '../settings.ts'

const MESSAGE_KINDS: readonly unknown[] = ['email', 'sms', 'push', 'webhook']
const TEMPLATES: readonly unknown[] = ['from', 'to', 'replyTo', 'subject', 'title', 'text', 'html', 'body']

/** A journey's settings, as they may be stored. */
export interface Definition {
  readonly settings: JourneySettings
  /** The texts that stand as the project file has them, with `${NAME}` for a variable and `$${` for `${`. */
  readonly unexpanded?: readonly Path[] | undefined
}

/** @param secrets Those of the project file's journeys. */
export function withoutSecrets(
  name: string,
  settings: JourneySettings,
  secrets: readonly Secret[],
): Definition {
  const own = secrets.filter(({ path: [, journey, ...path] }) => journey === name && isTemplate(path))
  if (own.length === 0) return { settings }
  const written = new Map(own.map(({ path, written }) => [JSON.stringify(path.slice(2)), written]))
  return {
    settings: mapTexts(
      settings as Json,
      (text, path) => written.get(JSON.stringify(path)) ?? text,
    ) as JourneySettings,
    unexpanded: [...written.keys()].map((path) => JSON.parse(path)),
  }
}

/** Only with the variables that the project file's journeys use now. Reports the others. */
export function withSecrets(
  definition: Definition,
  secrets: readonly Secret[],
  report: Report,
): JourneySettings {
  return expanded(definition, (name, path) => {
    const value = secrets.find((secret) => secret.name === name)?.value
    if (value !== undefined) return value
    const cause = `the message has the variable ${name}, which no journey of the project file uses any more.`
    const fix = 'Use it there again, or publish a version without it.'
    report({ path, code: 'unset-variable', cause, fix })
    return ''
  })
}

/** With `${NAME}` for each variable, and nothing escaped. */
export function withNames(definition: Definition): JourneySettings {
  return expanded(definition, (name) => `\${${name}}`)
}

/** Hides the variables of messages. The others, such as the 3 of a delay, would only garble the text. */
export function concealMessageSecrets(text: string, secrets: readonly Secret[]): string {
  return conceal(
    text,
    secrets.filter(({ path }) => isTemplate(path.slice(2))),
  )
}

export function isSameDefinition(one: Definition, other: Definition): boolean {
  const textOf = ({ settings, unexpanded = [] }: Definition): string => stringifyJson([settings, unexpanded])
  return textOf(one) === textOf(other)
}

function expanded(
  { settings, unexpanded }: Definition,
  fill: (name: string, path: Path) => string,
): JourneySettings {
  if (!unexpanded) return settings
  const paths = new Set(unexpanded.map((path) => JSON.stringify(path)))
  const expand = (text: string, path: Path): string => {
    if (!paths.has(JSON.stringify(path)) || !isTemplate(path)) return text
    const variables = (name: string): string => fill(name, path)
    return expandVariables(text, variables, () => {}).value as string
  }
  return mapTexts(settings as Json, expand) as JourneySettings
}

function isTemplate([section, , kind, setting]: Path): boolean {
  return section === 'steps' && MESSAGE_KINDS.includes(kind) && TEMPLATES.includes(setting)
}
