// Reads a test file, and checks all of it against its project before any test runs.

import { dirname, resolve } from 'node:path'
import { isFile, readText } from '../../formats/text-file.ts'
import { parseYaml, type YamlFile } from '../../formats/yaml.ts'
import { responseNamed } from '../../journeys/definition/responses.ts'
import { isObject, type Json, type Path } from '../../model/json.ts'
import { type Finding, MillraceError, type Problem, type Report, reportUnder } from '../../model/problem.ts'
import { partAtIssue } from '../../model/validate.ts'
import { inspected, type LoadedFile, warningsOrThrow } from '../../project/load.ts'
import { findingsIn } from '../../project/read-settings.ts'
import { VirtualClock } from './clock.ts'
import { type Expectation, expectationsOf } from './expectations.ts'
import {
  ACTIONS,
  ASPECTS,
  type Input,
  importTarget,
  type TestFile,
  testFileSchema,
  type WrittenStep,
} from './format.ts'
import { loadIsolated } from './isolate.ts'
import { Names } from './names.ts'
import { Outside } from './outside.ts'

export interface Step {
  readonly at: Path
  readonly written: WrittenStep
  readonly expectations: readonly Expectation[]
}

export interface Test {
  readonly name: string
  /** With those of the file's `setup`. */
  readonly steps: readonly Step[]
}

export interface Suite extends Pick<YamlFile, 'placeOf'> {
  readonly file: string
  readonly projectFile: string
  readonly written: TestFile
  readonly tests: readonly Test[]
  readonly warnings: readonly Problem[]
}

interface Checker {
  readonly names: Names
  readonly folder: string
  readonly report: Report
}

/** Throws all the problems of the file, or else of its project. */
export async function readSuite(file: string, projectFile: string): Promise<Suite> {
  const yaml = parseYaml(readText(file), file)
  const findings = findingsIn(testFileSchema, yaml.value ?? {})
  const report: Report = (finding) => findings.push(finding)
  const placed = (): Problem[] =>
    warningsOrThrow(findings, (finding) => yaml.placeOf(finding.path, partOf(finding)))
  checkNumbers(yaml.value, [], report)
  placed()
  const written = yaml.value as TestFile
  const { blueprint } = await load(projectFile, { env: written.env }, file)
  const checker = { names: new Names(blueprint, report), folder: dirname(file), report }
  for (const name of Object.keys(written.streams ?? {})) checker.names.inlet(name, ['streams', name])
  const setup = (written.setup ?? []).map((step, index) => stepOf(step, ['setup', index], checker))
  const tests = Object.entries(written.tests).map(([name, steps]) => {
    if (!steps.some(({ expect }) => expect)) {
      const [cause, fix] = [`the test ${JSON.stringify(name)} expects nothing.`, 'Add a step "- expect: …".']
      report({ path: ['tests', name], code: 'no-expectation', cause, fix })
    }
    return {
      name,
      steps: [...setup, ...steps.map((step, index) => stepOf(step, ['tests', name, index], checker))],
    }
  })
  const warnings = [...yaml.warnings, ...placed()]
  await inspected(await load(projectFile, written, file), 'fail')
  return { file, projectFile, written, tests, warnings, placeOf: (path, part) => yaml.placeOf(path, part) }
}

/** Most names are keys. */
function partOf(finding: Finding): 'key' | 'value' {
  const isName = /^(unknown-(?!step|response)|derived-stream|wrong-delivery|view-cache)/.test(finding.code)
  return isName ? 'key' : partAtIssue(finding)
}

async function load(
  projectFile: string,
  told: Pick<TestFile, 'env' | 'streams'>,
  file: string,
): Promise<LoadedFile> {
  return loadIsolated(projectFile, told, new Outside(new VirtualClock(0))).catch((error) => {
    if (!(error instanceof MillraceError)) throw error
    const fix = `Tests read neither the environment nor .env. Give it a value under "env" in ${file}.`
    const problems = error.problems.map((own) => (own.code === 'unset-variable' ? { ...own, fix } : own))
    throw new MillraceError(error.kind, ...problems)
  })
}

function stepOf(written: WrittenStep, at: Path, checker: Checker): Step {
  const { names, report } = checker
  const { send = {}, delete: deletes = {}, import: imports = {}, cache = {}, respond, expect } = written
  const [first, second] = Object.keys(written)
  if (first === undefined)
    report({
      path: at,
      code: 'empty-step',
      cause: 'the step does nothing.',
      fix: `Give it one of: ${ACTIONS.join(', ')}.`,
    })
  if (second !== undefined) {
    const cause = `a step does one thing, and this one has both "${first}" and "${second}".`
    report({
      path: [...at, second],
      code: 'two-actions',
      cause,
      fix: `Begin another step: "- ${second}: …".`,
    })
  }
  for (const [name, input] of Object.entries(send))
    if (names.inlet(name, [...at, 'send', name])) checkFiles(input, [...at, 'send', name], checker)
  for (const name of Object.keys(deletes)) names.inlet(name, [...at, 'delete', name])
  for (const [target, input] of Object.entries(imports)) {
    const [{ name, source = name }, path] = [importTarget(target), [...at, 'import', target]]
    if (names.stage('journey', name, path) && names.source(name, source, path))
      checkFiles(input, path, checker)
  }
  for (const [processor, caches] of Object.entries(cache))
    if (names.stage('processor', processor, [...at, 'cache', processor]))
      for (const name of Object.keys(caches)) names.cache(processor, name, [...at, 'cache', processor, name])
  for (const [{ journey, step, response }, path] of listed(respond ?? [], [...at, 'respond'])) {
    if (names.stage('journey', journey, [...path, 'journey'])) names.step(journey, step, [...path, 'step'])
    responseNamed(response, reportUnder(report, ...path))
  }
  if (expect && Object.keys(expect).length === 0) {
    const fix = `Give it one of: ${ASPECTS.join(', ')}.`
    report({ path: [...at, 'expect'], code: 'no-expectation', cause: 'the step expects nothing.', fix })
  }
  return {
    at: [...at, first ?? ''],
    written,
    expectations: expectationsOf(expect ?? {}, [...at, 'expect'], names, report),
  }
}

function checkFiles(input: Input, at: Path, { folder, report }: Checker): void {
  for (const [item, path] of listed(input, at)) {
    if (typeof item !== 'string' || isFile(resolve(folder, item))) continue
    const fix = "Give its path from the test file's folder."
    report({ path, code: 'missing-file', cause: `there is no file ${JSON.stringify(item)}.`, fix })
  }
}

function listed<Item>(items: Item | Item[], at: Path): [Item, Path][] {
  return Array.isArray(items) ? items.map((item, index) => [item, [...at, index]]) : [[items, at]]
}

/** YAML has .inf and .nan, which JSON would write as null. */
function checkNumbers(value: Json, path: Path, report: Report): void {
  if (Array.isArray(value))
    for (const [index, item] of value.entries()) checkNumbers(item, [...path, index], report)
  else if (isObject(value))
    for (const [name, field] of Object.entries(value)) checkNumbers(field, [...path, name], report)
  else if (typeof value === 'number' && !Number.isFinite(value))
    report({
      path,
      code: 'bad-value',
      cause: `JSON has no number ${value}.`,
      fix: 'Write digits, or quote it as text.',
    })
}
