// From the `tables` section to declarations. Paths of findings begin inside that section.

import type { Path } from '../model/json.ts'
import { type Problem, type Report, reportUnder } from '../model/problem.ts'
import { checkName } from '../model/stream.ts'
import { suggest } from '../model/suggest.ts'
import { covers } from '../mqtt/topic.ts'
import { fieldNameProblem, tableNameProblem } from './catalog/names.ts'
import { Pattern } from './catalog/pattern.ts'
import { byFoldedName, type Declaration, foldName } from './catalog/table.ts'
import { type Field, isSized, ORIGIN_FIELDS, ownedBy, widthProblem } from './records/fields.ts'
import { INPUT_SERVICES, standardFields } from './records/services.ts'
import { NO_SETTINGS, type TableSettings } from './settings.ts'
import { type Outline, planSteps } from './steps/plan.ts'
import { stepsOf } from './steps/settings.ts'

/** A table of the project file, with all the fields that the file gives it. */
export interface DeclaredTable {
  readonly declaration: Declaration
  readonly fields: readonly Field[]
  /** Of its stream. */
  readonly key: readonly string[]
}

export function declareTables(
  all: Readonly<Record<string, TableSettings | null>>,
  hasBroker: boolean,
  report: Report,
): DeclaredTable[] {
  const declarations: Declaration[] = []
  const rivals = new Rivals()
  for (const [name, settings] of Object.entries(all)) {
    const own = reportUnder(report, name)
    const declaration = declare(name, settings ?? NO_SETTINGS, own)
    rivals.check(declaration, own)
    if (!hasBroker && declaration.topics.length > 0)
      own({ path: ['topics'], warning: true, ...noBroker(name) })
    declarations.push(declaration)
  }
  const outlines = outlinesOf(declarations, report)
  return declarations.map((declaration) => {
    const { name } = declaration
    const { fields } = outlines.get(foldName(name)) as Outline
    return complete(declaration, fields, all[name] ?? NO_SETTINGS, reportUnder(report, name))
  })
}

/** Checks the steps, and gives each table the fields that they add, by its folded name. */
function outlinesOf(declarations: readonly Declaration[], report: Report): Map<string, Outline> {
  const outlines = new Map<string, Outline>()
  const tableNamed = (name: string): Outline | undefined => outlines.get(foldName(name))
  const extend = (name: string, added: readonly Field[]): void => {
    const outline = tableNamed(name) ?? { name, fields: standardFields(INPUT_SERVICES), steps: [] }
    const known = byFoldedName(outline.fields)
    const isNew = (field: Field): boolean => !known.has(foldName(field.name))
    outlines.set(foldName(name), { ...outline, fields: [...outline.fields, ...added.filter(isNew)] })
  }
  for (const { name, fields, steps = [] } of declarations)
    outlines.set(foldName(name), { name, fields: [...standardFields(INPUT_SERVICES), ...fields], steps })
  for (const { name } of declarations) {
    const needs = planSteps(tableNamed(name) as Outline, { tableNamed }, reportUnder(report, name, 'steps'))
    extend(name, ownedBy('user', needs.fields))
    for (const [target, fields] of needs.targets)
      extend(target, [...ORIGIN_FIELDS, ...ownedBy('user', fields)])
  }
  return outlines
}

function declare(name: string, settings: TableSettings, report: Report): Declaration {
  const { retention, output, to } = settings
  const problem = tableNameProblem(name)
  if (problem) report({ path: [], ...problem })
  else if (to !== undefined) checkName(name, 'table that has "to",', [], report)
  if (to !== undefined) checkName(to, 'stage', ['to'], report)
  const topics = [settings.topics].flat()
  const fields = new Map<string, Field>()
  const add = (field: Field, path: Path): void => {
    const fault = fields.has(foldName(field.name)) ? twice(field.name) : fieldProblem(field)
    if (fault) report({ path, ...fault })
    else fields.set(foldName(field.name), field)
  }
  for (const [field, { type, ...rest }] of Object.entries(settings.fields))
    add({ name: field, ...type, ...rest, owner: 'user' }, ['fields', field])
  for (const [at, topic] of topics.entries()) {
    const path = typeof settings.topics === 'string' ? ['topics'] : ['topics', at]
    const pattern = new Pattern(topic)
    const fault = patternProblem(pattern)
    if (fault) report({ path, ...fault })
    for (const [field] of fault ? [] : pattern.captures)
      if (!fields.has(foldName(field))) add({ name: field, type: 'varchar', owner: 'user' }, path)
  }
  return {
    name,
    fields: [...fields.values()],
    topics,
    steps: settings.steps && stepsOf(settings.steps),
    retention,
    output,
    to,
  }
}

/** Checks the settings that name fields, now that all of them are known. */
function complete(
  declaration: Declaration,
  fields: readonly Field[],
  { key, to, output }: TableSettings,
  report: Report,
): DeclaredTable {
  const names = fields.map(({ name }) => name)
  const exactName = (name: string, setting: string, known: readonly string[]): string => {
    const found = known.find((each) => foldName(each) === foldName(name))
    if (found !== undefined) return found
    const cause = `table "${declaration.name}" has no field ${JSON.stringify(name)}.`
    const own = known.filter((each) => !each.startsWith('mqtt_'))
    const fix = name.includes('.')
      ? 'Put that value into a field with a "jsonToTableFields" step, and name the field.'
      : `${suggest(name, own)} A field comes from "fields", from a level such as {${name}} in a topic, or from a step.`
    report({ path: [setting], code: 'unknown-field', cause, fix })
    return name
  }
  const tooWide = widthProblem(declaration.name, fields)
  if (tooWide) report({ path: [], ...tooWide })
  if (output !== undefined) exactName(output, 'output', names)
  if (key !== undefined && to === undefined) {
    const cause = `table "${declaration.name}" has a key, which is its stream's, but no stream.`
    report({ path: ['key'], code: 'key-without-stream', cause, fix: 'Add "to", or remove "key".' })
  }
  const keyFields = [key ?? 'id'].flat().map((name) => exactName(name, 'key', [...names, 'topic']))
  return { declaration, fields, key: [...new Set(keyFields)] }
}

/** The tables so far, whose names and topics a later one cannot have. */
class Rivals {
  /** By their folded forms. */
  readonly #names = new Map<string, string>()
  readonly #filters: { readonly table: string; readonly filter: string }[] = []

  /** It is then one of them. */
  check({ name, topics }: Declaration, report: Report): void {
    const twin = this.#names.get(foldName(name))
    if (twin === undefined) this.#names.set(foldName(name), name)
    else {
      const cause = `the tables "${twin}" and "${name}" differ only in letter case, which SQL ignores.`
      report({ path: [], code: 'duplicate-name', cause, fix: 'Give one of them another name.' })
    }
    const patterns = topics.map((topic) => new Pattern(topic)).filter(({ isValid }) => isValid)
    for (const { text, filter } of patterns) {
      const rival = this.#filters.find((other) => covers(other.filter, filter))
      if (!rival) continue
      const cause = `no message of ${JSON.stringify(text)} reaches table "${name}", as "${rival.table}" takes them all.`
      const fix =
        'A message goes to the first table that matches. List the table with the narrower topic first.'
      report({ path: ['topics'], code: 'shadowed-topic', cause, fix })
    }
    for (const { filter } of patterns) this.#filters.push({ table: name, filter })
  }
}

function patternProblem({ text, isValid, captures }: Pattern): Problem | undefined {
  const names = captures.map(([name]) => foldName(name))
  if (isValid && new Set(names).size === names.length) return undefined
  return {
    code: 'bad-topic',
    cause: `${JSON.stringify(text.slice(0, 200))} ${isValid ? 'captures one field twice' : 'is not a topic filter'}.`,
    fix: 'Write levels with "/" between them, as in plant/{machine}/temp. "+", "{field}" and a last "#" each stand for whole levels.',
  }
}

function fieldProblem(field: Field): Problem | undefined {
  if (field.length === undefined || isSized(field)) return fieldNameProblem(field.name, INPUT_SERVICES)
  const cause = `the field "${field.name}" has a length, which the type ${field.type} does not take.`
  return { code: 'bad-length', cause, fix: `Write only ${field.type}.` }
}

function twice(name: string): Problem {
  const cause = `the field "${name}" differs from another only in letter case, which SQL ignores.`
  return { code: 'duplicate-name', cause, fix: 'Give one of them another name.' }
}

function noBroker(name: string): Problem {
  const cause = `table "${name}" has topics, but the project has no broker.`
  return { code: 'no-broker', cause, fix: 'Add "mqtt: { port: 1883 }".' }
}
