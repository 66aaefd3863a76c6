// Checks all of the manual that needs no process. shell.services.test.ts runs its commands.

import { existsSync } from 'node:fs'
import { dirname, extname, join, normalize } from 'node:path'
import { transformSync } from 'esbuild'
import { describe, expect, test } from 'vitest'
import { readSuite } from '../../src/authoring/tests/suite.ts'
import { formatProblem, messageOf } from '../../src/model/problem.ts'
import { loadFile } from '../../src/project/load.ts'
import { CHECKOUT } from '../support/clone.ts'
import { Workspace } from '../support/workspace.ts'
import { callsIn, faultOfMention, isCommand, refusalOf } from './command-lines.ts'
import { anchorsOf, type Block, linksOf, PAGES, type Page, parsePage, spansOf, stepsOf } from './pages.ts'
import { exampleValue, merged, placed, settingsOf } from './projects.ts'
import { startOf } from './starts.ts'

const MARKS = ['needs', 'file', 'at']

type Check = (block: Block, page: Page) => unknown

/** Each throws what is wrong with a block of its language. Any other language is a fault. */
const CHECKS: Record<string, Check> = {
  yaml: checkYaml,
  sh: checkShell,
  console: checkShell,
  json: checkJson,
  js: checkCode,
  ts: checkCode,
  // Excerpts of output, and what other programs read.
  text: checkQuotation,
  http: checkQuotation,
  ini: checkQuotation,
  sql: checkQuotation,
  mongosh: checkQuotation,
}

test.each(PAGES)('$path is sound', async (page) => {
  expect(await faultsOf(page)).toEqual([])
})

test('the index leads to every page', () => {
  const listed = linksOf(pageAt('docs/README.md')).map((link) => join('docs', link.split('#')[0]))
  const pages = PAGES.map(({ path }) => path).filter((path) => /^docs\/(?!README)/.test(path))
  expect(pages.filter((path) => !listed.includes(path))).toEqual([])
})

describe('a page is faulted for', () => {
  const fenced = (info: string, text: string): string => `\`\`\`${info}\n${text}\n\`\`\`\n`

  test.each([
    ['a lost page', '[a](vews.md)', /vews.md leads nowhere/],
    ['a lost anchor', '[a](views.md#shape)', /#shape leads nowhere/],
    ['a command in a sentence', '`millrace journey reports`', /no command reports/],
    ['an option in a sentence', '`run --until-quiet`', /no option --until-quiet/],
    ['a route in a sentence', '`POST /v1/status`', /no such route/],
    ['an option in a block', fenced('sh needs=kafka', 'cat a | millrace send a - --wiat'), /unknown option/],
    ['a missing argument', fenced('console', '$ millrace dump'), /missing required argument/],
    ['a setting', fenced('yaml', 'views: { a: { form: b } }'), /unknown-key/],
    ['a fragment', fenced('yaml at=views.a', 'from: a'), /cycle/],
    ['a warning', fenced('yaml', 'views: { v: { from: s, where: { zip: 012 } } }'), /leading-zero/],
    ['JSON', fenced('json', '{"a":}'), /JSON/],
    ['code', fenced('js', 'const = 1'), /Expected identifier/],
    ['a command that hides as text', fenced('text', '$ millrace status'), /console/],
    ['an unknown language', fenced('bash', 'ls'), /no check/],
    ['an unknown mark', fenced('sh skip=yes', 'ls'), /no mark skip/],
  ])('%s', async (_, text, fault) => {
    expect(await faultsOf(parsePage('docs/new.md', text))).toEqual([expect.stringMatching(fault)])
  })
})

async function faultsOf(page: Page): Promise<string[]> {
  const faults = [...linkFaults(page), ...mentionFaults(page)]
  if (page.prose.includes('```')) faults.push('a fence is not closed')
  for (const block of page.blocks) {
    try {
      const mark = Object.keys(block.marks).find((name) => !MARKS.includes(name) || !block.marks[name])
      if (mark) throw new Error(`there is no mark ${mark}, or it lacks its value`)
      if (!CHECKS[block.language]) throw new Error(`there is no check for the language "${block.language}"`)
      await CHECKS[block.language](block, page)
    } catch (error) {
      faults.push(`${block.place} ${messageOf(error)}`)
    }
  }
  return faults
}

function linkFaults(page: Page): string[] {
  const leadsSomewhere = (link: string): boolean => {
    const [name, anchor] = link.split('#')
    const path = name ? normalize(join(dirname(page.path), name)) : page.path
    if (!existsSync(join(CHECKOUT, path))) return false
    return anchor === undefined || (extname(path) === '.md' && anchorsOf(pageAt(path)).includes(anchor))
  }
  return linksOf(page)
    .filter((link) => !link.startsWith('https://') && !leadsSomewhere(link))
    .map((link) => `${link} leads nowhere`)
}

function mentionFaults(page: Page): string[] {
  return spansOf(page).flatMap((span) => {
    const fault = faultOfSpan(span)
    return fault ? [`\`${span}\`: ${fault}`] : []
  })
}

function faultOfSpan(span: string): string | undefined {
  const [first, second] = span.split(' ')
  if (second === undefined) return undefined
  const [call] = /(?<=^|npx |\| )millrace .*/.exec(span) ?? []
  if (call) return faultOfMention(call)
  if (isCommand(first)) return faultOfMention(`millrace ${span}`)
  return /^(GET|POST) \/(v1|-|l|journey)\b/.test(span) && !isRoute(span) ? 'no such route' : undefined
}

/** The reference has them all, as reference.test.ts sees to. A page may write a route's end alone, or fill it in. */
function isRoute(mention: string): boolean {
  const [method, path] = mention.split(/[ ?]/)
  return spansOf(pageAt('docs/reference/routes.md')).some((route) => {
    if (!route.startsWith(`${method} `)) return false
    const [known, given] = [route.split(' ')[1].split('/'), path.split('/').slice(1)]
    const end = known.slice(-given.length)
    return known.length > given.length && end.every((part, index) => part[0] === '{' || part === given[index])
  })
}

function pageAt(path: string): Page {
  const page = PAGES.find((each) => each.path === path)
  if (!page) throw new Error(`${path} is not a page of the manual.`)
  return page
}

async function checkYaml({ text, marks }: Block, page: Page): Promise<void> {
  const { given = '{}', files } = startOf(page)
  const isTest = marks.file?.endsWith('.test.yaml')
  const space = new Workspace({ ...files, 'millrace.yaml': given, [marks.file ?? 'millrace.yaml']: text })
  const { warnings } = isTest
    ? await readSuite(space.path(marks.file), space.path('millrace.yaml'))
    : await loadFile(space.folder, {
        rewrite: (written) => merged(settingsOf(given), placed(written, marks.at)),
        variables: (name) => exampleValue(name, `${text}\n${given}`),
        redraft: (_, draft) => draft,
      })
  if (warnings.length > 0) throw new Error(warnings.map(formatProblem).join('\n'))
}

async function checkShell(block: Block): Promise<void> {
  for (const args of stepsOf(block).flatMap(({ command }) => callsIn(command))) {
    const refusal = await refusalOf(args)
    if (refusal) throw new Error(`millrace ${args.join(' ')}: ${refusal}`)
  }
}

/** It may be several values on a line each, or one field, and may leave out its last fields as `,…`. */
function checkJson({ text }: Block): void {
  const whole = text.replaceAll(',…', '').trim()
  const isLines = whole.split('\n').every((line) => /^\{.*\}$/.test(line))
  for (const value of isLines ? whole.split('\n') : [whole])
    JSON.parse(value[0] === '"' ? `{${value}}` : value)
}

function checkCode({ text, language }: Block): void {
  transformSync(text, { loader: language as 'js' | 'ts', format: 'esm' })
}

function checkQuotation({ text }: Block): void {
  if (/^(\$ |(npx )?millrace [a-z])/m.test(text)) throw new Error('commands belong in a sh or console block')
}
