// biome-ignore-all lint/suspicious/noExplicitAny: schemas are walked freely

import { readFileSync } from 'node:fs'
import type { Command } from 'commander'
import { expect, test } from 'vitest'
import { programFor } from '../src/cli/program.ts'
import type { Terminal } from '../src/cli/terminal.ts'
import * as library from '../src/index.ts'
import { OPERATIONS } from '../src/project/features.ts'
import { inputFields } from '../src/project/input.ts'
import { get } from './support/http.ts'
import { Workspace } from './support/workspace.ts'

/** With these, every route is served. */
const PROJECT = 'journeys: {}\nserver: { publicUrl: "https://shop.example.com" }\n'

function textOf(path: string): string {
  return readFileSync(new URL(path, import.meta.url), 'utf8')
}

function commandLines(command: Command, above: string): string[] {
  const name = `${above} ${command.name()}`
  return [
    name,
    ...command.registeredArguments.map((argument, at) => `${name} argument ${at + 1}: ${argument.name()}`),
    ...command.options.flatMap(({ flags, argChoices = [] }) => [
      `${name} ${flags}`,
      ...argChoices.map((choice) => `${name} ${flags} = ${choice}`),
    ]),
    ...command.commands.flatMap((verb) => commandLines(verb, name)),
  ]
}

/** The path of each field, and each value that it may be chosen from. `*` is any name. */
function fieldLines(schema: any, path = '', root = schema, entered: readonly string[] = []): string[] {
  if (typeof schema !== 'object' || entered.includes(schema.$ref)) return []
  const within = (inner: any, at = path): string[] =>
    fieldLines(inner, at, root, schema.$ref ? [...entered, schema.$ref] : entered)
  const fieldOf = (name: string): string => (path ? `${path}.${name}` : name)
  const referred = schema.$ref?.split('/').reduce((part, step) => (step === '#' ? root : part?.[step]), root)
  return [
    ...[schema.enum ?? [], schema.const ?? []].flat().map((value) => `${path} = ${value}`),
    ...[referred, schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap((inner) => within(inner)),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, inner]) => [
      fieldOf(name),
      ...within(inner, fieldOf(name)),
    ]),
    ...within(schema.additionalProperties, fieldOf('*')),
    ...within(schema.items, `${path}[]`),
  ]
}

function routeLines({ paths }: any): string[] {
  return Object.entries<any>(paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).flatMap(([method, { parameters, responses }]) => {
      const route = `route ${path} ${method.toUpperCase()}`
      const query = parameters.filter((parameter) => parameter.in === 'query')
      const reply = responses[200]?.content?.['application/json']?.schema
      return [
        route,
        ...query.map(({ name }) => `${route} ?${name}`),
        ...fieldLines(reply).map((field) => `${route} gives ${field}`),
      ]
    }),
  )
}

function libraryLines(): string[] {
  const source = textOf('../src/index.ts') + textOf('../src/processors/script-types.ts')
  const types = source.match(/^export (\{[^}]*\}|type \{[^}]*\}|(type|interface) \w+)/gm) ?? []
  const names = types.flatMap((line) => line.match(/\b[A-Z]\w+/g) ?? [])
  return [
    ...[...Object.keys(library), ...names].map((name) => `export ${name}`),
    ...Object.entries<any>(OPERATIONS).flatMap(([name, operation]) => [
      `method ${name}`,
      ...fieldLines({ properties: inputFields(operation) }).map((field) => `method ${name} takes ${field}`),
    ]),
  ]
}

async function surface(): Promise<string[]> {
  const words = Object.values(OPERATIONS).map(({ command }) => command.usage.split(' ')[0] as string)
  const program = await programFor(words, {} as Terminal, () => {})
  const { url } = await new Workspace({ 'millrace.yaml': PROJECT }).serve()
  const lines = [
    ...commandLines(program, 'command'),
    ...routeLines((await get(`${url}/v1/openapi.json`)).json),
    ...fieldLines(JSON.parse(textOf('../millrace.schema.json'))).map((field) => `setting ${field}`),
    ...libraryLines(),
  ]
  return [...new Set(lines)].sort()
}

test('nothing of the public surface is gone, and all that is new is listed', async () => {
  const lines = await surface()
  const listed = textOf('surface.txt').split('\n').filter(Boolean)
  const present = new Set(lines)
  // This comes first, so that `-u` can only add.
  const gone = listed.filter((line) => !present.has(line))
  expect(gone, 'Programs rely on these. See "Compatibility" in CONTRIBUTING.md').toEqual([])
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('surface.txt')
})
