import type { ZodType, z } from 'zod'
import { isNumber } from './exact-number.ts'
import { isObject, type Json, type Path, valueAt } from './json.ts'
import type { Finding } from './problem.ts'
import { suggest } from './suggest.ts'

const EXPECTED: Record<string, [kind: string, fix: string]> = {
  string: ['text', 'Write one value, in quotes if it looks like a number, true, false or null.'],
  number: ['a number', 'Write digits, without quotes.'],
  int: ['a whole number', 'Write digits, without quotes.'],
  boolean: ['true or false', 'Write true or false, without quotes.'],
  array: ['a list', 'Write [first, second].'],
  object: ['a mapping', 'Write { key: value }, or indent its keys on the lines below.'],
}

const ANY_MEMBER = 'expected one of its forms'
const NO_KEY = 'no such key'

/** These are about a key. All other findings are about its value. */
const ABOUT_KEY = new Set(['unknown-key', 'unknown-operator', 'bad-name', 'duplicate-name', 'no-effect'])

/** What a schema finds wrong with a value, in the user's terms. No finding quotes the value. */
export function findingsOf(schema: ZodType, value: unknown, most = Number.POSITIVE_INFINITY): Finding[] {
  const issues = schema.safeParse(value, { error: adviceFor }).error?.issues ?? []
  const findings = issues
    .flatMap(withinUnion)
    .slice(0, most)
    .flatMap((issue) => {
      const path = issue.path as Path
      const found = valueAt(value as Json, path)
      if (issue.code !== 'unrecognized_keys') return [valueFinding(issue, path, found)]
      // Zod takes an exact number for an object.
      if (isNumber(found)) return [{ code: 'bad-value', path, cause: `${dotted(path)}: expected a mapping.` }]
      return issue.keys.slice(0, most).map((key) => ({
        code: 'unknown-key',
        path: [...path, key],
        cause: `${JSON.stringify(key)} is not a known key${path.length > 0 ? ` of ${dotted(path)}` : ''}.`,
        fix: isKeyOfParent(schema, path, key)
          ? `Move it one level up, beside ${JSON.stringify(path.at(-1))}.`
          : suggest(key, issue.message.split(' ').filter(Boolean)),
      }))
    })
  return findings.slice(0, most)
}

export function partAtIssue({ code }: Finding): 'key' | 'value' {
  return ABOUT_KEY.has(code) ? 'key' : 'value'
}

/** Zod names no keys of an enclosing mapping, so it is asked about this key and one that no mapping has. */
function isKeyOfParent(schema: ZodType, path: Path, key: string): boolean {
  if (typeof path.at(-1) !== 'string') return false
  const probe = path
    .slice(0, -1)
    .reduceRight<unknown>((inner, step) => (typeof step === 'number' ? [inner] : { [step]: inner }), {
      [key]: null,
      [NO_KEY]: null,
    })
  return (schema.safeParse(probe, { error: adviceFor }).error?.issues ?? [])
    .flatMap(withinUnion)
    .some((issue) => issue.code === 'unrecognized_keys' && issue.keys.join() === NO_KEY)
}

/** A value that has the kind of just one member of a union was meant for that member. */
function withinUnion(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [issue]
  const [meant, ...others] = issue.errors.filter(
    (issues) => !issues.some(({ code, path }) => code === 'invalid_type' && path.length === 0),
  )
  if (!meant || others.length > 0 || issue.message !== ANY_MEMBER) return [issue]
  return meant.flatMap((inner) => withinUnion({ ...inner, path: [...issue.path, ...inner.path] }))
}

/** Only here does zod show the schema that raised an issue, so the known keys travel as the message. */
function adviceFor(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'unrecognized_keys':
      return Object.keys((issue.inst as z.ZodObject).shape).join(' ')
    case 'invalid_type':
      return `expected ${expectation(issue.expected)[0]}`
    case 'invalid_value':
      return `expected ${issue.values.join(' or ')}`
    case 'invalid_union':
      return Array.isArray(issue.options) ? `expected ${namesOf(issue.options).join(' or ')}` : ANY_MEMBER
    case 'too_small':
      return issue.origin === 'number' ? `expected at least ${issue.minimum}` : 'expected it not to be empty'
    case 'too_big':
      return issue.origin === 'number' ? `expected at most ${issue.maximum}` : undefined
    default:
      return undefined
  }
}

function valueFinding(issue: z.core.$ZodIssue, path: Path, found: Json | undefined): Finding {
  const name = dotted(path)
  if (found === undefined) {
    return { code: 'missing-key', path, cause: `${name} is missing.`, fix: `Add it: ${issue.message}.` }
  }
  const finding = { code: 'bad-value', path, cause: `${name}: ${issue.message}.` }
  if (issue.code === 'invalid_value') {
    return { ...finding, fix: suggest(String(found), issue.values.map(String)) }
  }
  if (issue.code === 'invalid_union') {
    if ('options' in issue && issue.options)
      return { ...finding, fix: suggest(String(found), namesOf(issue.options)) }
    if (issue.message !== ANY_MEMBER) return finding
    const expected = new Set(issue.errors.map(([first]) => first?.message.replace(/^expected /, '')))
    return {
      ...finding,
      cause: `${name}: expected ${[...expected].join(', or ')}, but found ${kindOf(found)}.`,
    }
  }
  if (issue.code !== 'invalid_type') return finding
  const [kind, fix] = expectation(issue.expected)
  const cause = `${name}: ${issue.message}, but found ${kindOf(found)}.`
  return { ...finding, cause, fix: issue.message.endsWith(kind) ? fix : undefined }
}

function namesOf(options: readonly unknown[]): string[] {
  return options.filter((option) => typeof option === 'string')
}

function expectation(type: string): [kind: string, fix?: string] {
  return EXPECTED[type === 'record' ? 'object' : type] ?? [type]
}

function kindOf(value: Json): string {
  if (value === null) return 'nothing'
  if (isNumber(value)) return Number.isInteger(value) ? 'a number' : 'a fraction or a very long number'
  return expectation(Array.isArray(value) ? 'array' : isObject(value) ? 'object' : typeof value)[0]
}

function dotted(path: Path): string {
  return path.length > 0 ? path.join('.') : 'the whole'
}
