// Makes whole projects of the pages' YAML, which leaves out what the page is not about.

import { parse } from 'yaml'
import { isObject, type Json } from '../../src/model/json.ts'

/** Of the password `example`. */
const HASH = 'scrypt.15.8.1.uoQ2J5K61oXWvlWZ4F9m5Q.lpVzwOUooovyJ9wFZOb0p5XekrLuB8jhwY9uSUT4GDs'

/** The second wins, but for mappings, which are joined. Its null removes a setting. */
export function merged(under: Json, over: Json): Json {
  if (!isObject(under) || !isObject(over)) return over
  const names = new Set([...Object.keys(under), ...Object.keys(over)])
  return Object.fromEntries(
    [...names]
      .filter((name) => !(name in under && over[name] === null))
      .map((name) => [name, name in over ? merged(under[name] ?? null, over[name]) : under[name]]),
  )
}

export function settingsOf(yaml = '{}'): Json {
  return parse(yaml)
}

/** Puts a fragment where its mark `at` says. */
export function placed(fragment: Json, at?: string): Json {
  return (at?.split('.') ?? []).reduceRight((inner, name) => ({ [name]: inner }), fragment)
}

/** A value that suits a variable's name. Its hosts can never resolve (RFC 2606). */
export function exampleValue(name: string, yaml: string): string {
  if (name.endsWith('_HASH')) return HASH
  if (name.endsWith('PORT')) return '3000'
  if (name.endsWith('_BROKERS')) return 'kafka.invalid:9092'
  if (!name.endsWith('_URL')) return 'an-example-of-at-least-32-characters'
  const [, type] = new RegExp(`type: (\\w+),\\s+url: "\\$\\{${name}\\}"`).exec(yaml) ?? []
  return `${type ?? 'https'}://server.invalid/shop`
}
