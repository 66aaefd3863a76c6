import type { Ajv } from 'ajv'
import { isObject, type Json, type JsonObject, type Path, valueAt } from '../../../model/json.ts'
import { type Finding, messageOf } from '../../../model/problem.ts'
import { closest } from '../../../model/suggest.ts'
import { subschemasOf } from './documents.ts'
import { compilePattern } from './patterns.ts'
import { stepsOf } from './validator.ts'

const CODE = 'bad-schema'

/** They test nothing, or Ajv does not list them. */
const NOTES = ['$anchor', 'title', 'description', 'default', 'example', 'examples', 'discriminator']

/** What is wrong with one document, with paths that begin at it. */
export function findingsIn(schema: Json, ajv: Ajv): Finding[] {
  if (typeof schema === 'boolean') return []
  if (!isObject(schema)) {
    const fix = 'Write a mapping, such as { "type": "object", "required": ["id"] }.'
    return [{ path: [], code: CODE, cause: 'this is no JSON Schema.', fix }]
  }
  if (!ajv.validate(ajv.defaultMeta() as string, schema)) return misfitsOf(schema, ajv)
  return [...subschemasOf(schema)].flatMap(([inner, path]) =>
    [...badPatternsIn(inner), ...ignoredIn(inner, ajv)].map((found) => ({
      ...found,
      path: [...path, ...found.path],
    })),
  )
}

/** Where a keyword has several forms each one complains, so only the first and innermost is told. */
function misfitsOf(schema: JsonObject, { errors }: Ajv): Finding[] {
  const all = errors ?? []
  const told = all.filter(
    ({ instancePath }, at) =>
      all.findIndex((other) => other.instancePath === instancePath) === at &&
      !all.some((other) => other.instancePath.startsWith(`${instancePath}/`)),
  )
  return told.map(({ instancePath, message }) => {
    let path: Path = []
    for (const step of stepsOf(instancePath))
      path = [...path, Array.isArray(valueAt(schema, path)) ? Number(step) : step]
    const fix = 'Correct it, or name the draft that the schema follows in "$schema".'
    return { path, code: CODE, cause: `"${path.join('.')}" ${message}.`, fix }
  })
}

function* badPatternsIn({ pattern, patternProperties }: JsonObject): Generator<Finding> {
  const patterns = Object.keys(patternProperties ?? {}).map((name): [string, Path] => [
    name,
    ['patternProperties', name],
  ])
  if (typeof pattern === 'string') patterns.push([pattern, ['pattern']])
  for (const [text, path] of patterns) {
    try {
      compilePattern(text)
    } catch (error) {
      const fix =
        'Patterns run in linear time, and so have no look-ahead or back-reference. Combine simpler ones with "allOf" and "not".'
      yield { path, code: CODE, cause: `the pattern cannot be used: ${messageOf(error)}.`, fix }
    }
  }
}

/** JSON Schema ignores what it does not know, so a slip would let bad records pass. */
function* ignoredIn(schema: JsonObject, ajv: Ajv): Generator<Finding> {
  const known = [...Object.keys(ajv.RULES.keywords), ...NOTES]
  const ignored = (path: Path, what: string, near: string | undefined, fix: string): Finding => ({
    path,
    code: 'ignored-rule',
    warning: true,
    cause: `${what}, so it tests nothing.`,
    fix: near === undefined ? fix : `Did you mean "${near}"?`,
  })
  for (const name of Object.keys(schema)) {
    if (known.includes(name) || name.startsWith('x-')) continue
    const fix = 'Put fields under "properties", check "$schema", or begin the name of a note with "x-".'
    yield ignored([name], `"${name}" is no keyword of this draft`, closest(name, known), fix)
  }
  const { format, properties, $async } = schema
  if (typeof format === 'string' && !Object.hasOwn(ajv.formats, format)) {
    const near = closest(format, Object.keys(ajv.formats))
    yield ignored(['format'], `the format "${format}" is not known`, near, 'Use "pattern".')
  }
  if (isObject(properties) && Object.hasOwn(properties, '__proto__')) {
    const fix = 'Write "^__proto__$" under "patternProperties".'
    yield ignored(['properties', '__proto__'], '"__proto__" is skipped in "properties"', undefined, fix)
  }
  if ($async) yield { path: ['$async'], code: CODE, cause: '"$async" is not supported.', fix: 'Remove it.' }
}
