import { basename, dirname, relative, resolve, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { JsonFile } from '../../../formats/json-file.ts'
import { isFile, readText } from '../../../formats/text-file.ts'
import { parseYaml } from '../../../formats/yaml.ts'
import { isObject, type Json, type JsonObject, type Path } from '../../../model/json.ts'
import { type Finding, MillraceError, type Problem } from '../../../model/problem.ts'

/** In a file it has a place, and in the project's settings a path. */
export type Flaw = Finding & Problem

/** A schema, and where it was written. */
export interface SchemaDocument {
  readonly value: Json
  /** What its relative `$ref`s begin at. */
  readonly url: URL
  at(path: Path): Pick<Flaw, 'path' | 'place'>
}

export function inlineDocument(value: JsonObject, folder: string): SchemaDocument {
  return { value, url: pathToFileURL(`${resolve(folder)}${sep}(inline)`), at: (path) => ({ path }) }
}

/** Throws a `MillraceError`. */
export function readDocument(file: string): SchemaDocument {
  const name = relative('.', file).startsWith('..') ? file : relative('.', file)
  if (!isFile(file)) {
    throw new MillraceError('project', {
      code: 'no-schema',
      cause: `there is no file "${basename(file)}" in ${dirname(file)}.`,
      fix: 'Give the path of a JSON or YAML file, from the folder of the file that names it. URLs are not fetched.',
    })
  }
  const text = readText(name)
  const isJson = /\.jsonc?$/i.test(file)
  const parsed = isJson ? new JsonFile(text, name) : parseYaml(text, name)
  return {
    value: parsed.value,
    url: pathToFileURL(file),
    at: (path) => ({ path: [], place: path.length > 0 ? parsed.placeOf(path, 'key') : name }),
  }
}

/** Their values are schemas, or lists of them. */
const HOLD_SCHEMAS = new Set([
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else', 'contentSchema'],
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
])

/** Their values have a schema under each name. */
const NAME_SCHEMAS = new Set([
  ...['properties', 'patternProperties', 'dependentSchemas', 'dependencies', '$defs', 'definitions'],
])

/** A schema and those inside it, but for `true` and `false`. */
export function* subschemasOf(schema: Json, path: Path = []): Generator<[schema: JsonObject, path: Path]> {
  if (!isObject(schema)) return
  yield [schema, path]
  for (const [keyword, value] of Object.entries(schema)) {
    if (HOLD_SCHEMAS.has(keyword) && Array.isArray(value)) {
      for (const [at, item] of value.entries()) yield* subschemasOf(item, [...path, keyword, at])
    } else if (HOLD_SCHEMAS.has(keyword)) yield* subschemasOf(value, [...path, keyword])
    else if (NAME_SCHEMAS.has(keyword) && isObject(value)) {
      for (const [name, inner] of Object.entries(value)) yield* subschemasOf(inner, [...path, keyword, name])
    }
  }
}
