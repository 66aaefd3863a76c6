import { existsSync } from 'node:fs'
import { parseEnv } from 'node:util'
import { readText } from '../../formats/text-file.ts'
import { MillraceError } from '../../model/problem.ts'

/** A variable for a secret that neither the environment nor this `.env` gives another value, and the line that it lacks. */
export function variableFor(
  wanted: string,
  secret: string,
  file: string,
): { name: string; line: string | undefined } {
  const saved: Record<string, string | undefined> = existsSync(file) ? { ...parseEnv(readText(file)) } : {}
  let name = wanted
  for (let number = 2; [process.env, saved].some((values) => (values[name] ?? secret) !== secret); number++)
    name = `${wanted}_${number}`
  if (saved[name] === secret) return { name, line: undefined }
  const line = ["'", '"', '`']
    .map((quote) => `${name}=${quote}${secret}${quote}`)
    .find((each) => Object.values(parseEnv(each))[0] === secret)
  if (line !== undefined) return { name, line }
  const [cause, fix] = ['the URL cannot be written to .env.', 'Percent-encode its quotes, as %22 and %27.']
  throw new MillraceError('usage', { code: 'bad-url', place: '--from', cause, fix })
}
