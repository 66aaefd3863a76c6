// Reads the manual. Its pages use only fenced blocks, `#` headings and inline links, so no parser of Markdown is needed.

import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { CHECKOUT } from '../support/clone.ts'

const FENCE = /^( *)```(.*)\n([\s\S]*?)^\1```$/gm

export interface Block {
  /** Such as `docs/views.md:12`. */
  readonly place: string
  readonly language: string
  /** What follows the language: `needs=WHAT`, `file=NAME` or `at=PATH`. */
  readonly marks: Readonly<Record<string, string>>
  readonly text: string
}

export interface Page {
  /** From the root of the checkout. */
  readonly path: string
  readonly blocks: readonly Block[]
  /** All but the blocks. */
  readonly prose: string
}

export interface Step {
  readonly command: string
  /** What the page says that it prints. */
  readonly shown: string
}

export const PAGES: readonly Page[] = [
  'README.md',
  'CONTRIBUTING.md',
  ...namesIn('docs').filter((path) => path.endsWith('.md')),
  ...namesIn('docs/reference'),
  ...namesIn('examples').map((folder) => `${folder}/README.md`),
]
  .filter((path) => existsSync(join(CHECKOUT, path)))
  .map((path) => parsePage(path, readFileSync(join(CHECKOUT, path), 'utf8')))

export function parsePage(path: string, text: string): Page {
  const blocks = [...text.matchAll(FENCE)].map(({ 1: indent, 2: info, 3: body, index }) => {
    const [language, ...marks] = info.split(' ')
    return {
      place: `${path}:${text.slice(0, index).split('\n').length}`,
      language,
      marks: Object.fromEntries(marks.map((mark) => mark.split('='))),
      text: body.replace(new RegExp(`^${indent}`, 'gm'), ''),
    }
  })
  return { path, blocks, prose: text.replace(FENCE, '') }
}

export function isShell({ language }: Block): boolean {
  return language === 'sh' || language === 'console'
}

/** In `sh`, every line is a command. In `console` those after `$` are, and the others are their output. */
export function stepsOf({ language, text }: Block): Step[] {
  const steps: { command: string; shown: string }[] = []
  for (const line of text.trimEnd().split('\n')) {
    const last = steps.at(-1)
    if (last && last.shown === '' && isUnfinished(last.command)) last.command += `\n${line}`
    else if (language === 'sh' || line.startsWith('$ '))
      steps.push({ command: line.replace(/^\$ /, ''), shown: '' })
    else if (last) last.shown += `${line}\n`
    else throw new Error(`A console block begins with "$ ", and not with: ${line}`)
  }
  return steps.filter(({ command }) => !/^(#|$)/.test(command))
}

/** The anchors that GitHub gives the headings. */
export function anchorsOf({ prose }: Page): string[] {
  const slugs = [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .replace(/\]\(.*?\)/g, '')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  )
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length
    return earlier === 0 ? slug : `${slug}-${earlier}`
  })
}

export function linksOf({ prose }: Page): string[] {
  return [...prose.replace(/`[^`]*`/g, '').matchAll(/\]\(([^)]*)\)/g)].map(([, target]) => target)
}

export function spansOf({ prose }: Page): string[] {
  return [...prose.matchAll(/`([^`]*)`/g)].map(([, span]) => span.replace(/\s+/g, ' ').replaceAll('\\|', '|'))
}

function isUnfinished(command: string): boolean {
  const [, end] = /<<'(\w+)'/.exec(command) ?? []
  if (end) return !command.endsWith(`\n${end}`)
  return /['"]|\\$/.test(command.replace(/'[^']*'|"(?:\\.|[^"\\])*"|(?:^| )#.*/g, ''))
}

function namesIn(folder: string): string[] {
  const path = join(CHECKOUT, folder)
  return existsSync(path) ? readdirSync(path).map((name) => `${folder}/${name}`) : []
}
