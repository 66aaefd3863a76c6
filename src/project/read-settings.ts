import type { ZodType } from 'zod'
import type { Secret } from '../connections/environment.ts'
import { isObject, type Json, type JsonObject, type Path, setField, valueAt } from '../model/json.ts'
import type { Finding, Report } from '../model/problem.ts'
import { findingsOf } from '../model/validate.ts'

/** Zod drops a key named `__proto__` without a word, so the key passes through zod under this name. */
const PROTO_ALIAS = '\0__proto__'

/**
 * Reports all that the schema finds wrong, and gives the settings without the parts at fault,
 * so that the rest can still be checked.
 */
export function readSettings<Output>(
  schema: ZodType<Output>,
  written: JsonObject,
  secrets: readonly Secret[],
  report: Report,
): Output {
  const settings = renameKey(written, '__proto__', PROTO_ALIAS) as JsonObject
  // A section with nothing under it is as good as none.
  for (const [section, value] of Object.entries(settings)) if (value === null) settings[section] = {}
  retype(schema, settings, secrets)
  for (let isFirst = true; ; isFirst = false) {
    const result = schema.safeParse(settings)
    if (result.success) return renameKey(result.data, PROTO_ALIAS, '__proto__') as Output
    const findings = findingsOf(schema, settings)
    if (isFirst) for (const finding of findings) report(withoutAlias(finding))
    const faulty = findings.map((finding) => partAtFault(settings, finding))
    for (const path of faulty) remove(settings, path)
  }
}

/** As `findingsOf`, also for what stands under a key named `__proto__`. */
export function findingsIn(schema: ZodType, written: Json): Finding[] {
  return findingsOf(schema, renameKey(written, '__proto__', PROTO_ALIAS)).map(withoutAlias)
}

/** A variable always gives text. Where the schema refuses that, it may stand for a number or a boolean. */
function retype(schema: ZodType, settings: JsonObject, secrets: readonly Secret[]): void {
  const isRetypable = (path: Path): boolean => {
    const text = valueAt(settings, path)
    const isScalar = typeof text === 'string' && /^(true|false|0|[1-9]\d{0,14})$/.test(text)
    return isScalar && isObject(valueAt(settings, path.slice(0, -1)))
  }
  // One refusal may hide another, so the schema is asked until it refuses none of them.
  for (let paths = secrets.map(({ path }) => path).filter(isRetypable); paths.length > 0; ) {
    const refused = new Set(findingsOf(schema, settings).map(({ path }) => String(path)))
    const wrong = paths.filter((path) => refused.has(String(path)))
    if (wrong.length === 0) return
    for (const path of wrong) {
      const parent = valueAt(settings, path.slice(0, -1)) as JsonObject
      setField(parent, String(path.at(-1)), JSON.parse(String(valueAt(settings, path))))
    }
    paths = paths.filter(isRetypable)
  }
}

/** An unknown key, or else an entry of a section, or else the section. */
function partAtFault(settings: JsonObject, { code, path }: Finding): Path {
  if (code === 'unknown-key') return path
  return path.slice(0, valueAt(settings, path.slice(0, 2)) === undefined ? 1 : 2)
}

function remove(settings: JsonObject, path: Path): void {
  const parent = valueAt(settings, path.slice(0, -1))
  if (isObject(parent)) delete parent[String(path.at(-1))]
}

function withoutAlias(finding: Finding): Finding {
  const path = finding.path.map((step) => (step === PROTO_ALIAS ? '__proto__' : step))
  return { ...finding, path, cause: finding.cause.replace(/(\0|\\u0000)__proto__/g, '__proto__') }
}

/** A deep copy, in which one key has another name. */
function renameKey(value: unknown, from: string, to: string): unknown {
  if (Array.isArray(value)) return value.map((item) => renameKey(item, from, to))
  if (!isObject(value)) return value
  const rename = ([name, field]: [string, Json]): unknown[] => [
    name === from ? to : name,
    renameKey(field, from, to),
  ]
  return Object.fromEntries(Object.entries(value).map(rename))
}
