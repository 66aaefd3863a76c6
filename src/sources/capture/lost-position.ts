import type { Problem } from '../../model/problem.ts'

export function lostPosition(source: string, cause: string): Problem {
  const fix = `Changes may have been missed. Run \`millrace snapshot ${source}\`, with no table, to read all again and go on.`
  return { code: 'position-lost', cause, fix }
}
