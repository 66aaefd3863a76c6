import { z } from 'zod'
import { connectionsSettings } from '../connections/settings.ts'
import { limitsSettings } from '../model/limits.ts'
import type { Report } from '../model/problem.ts'
import { passwordHash } from '../mqtt/access/hash-format.ts'
import { streamsSettings } from '../streams/settings.ts'
import { type Features, loadFeatures } from './features.ts'
import { logSettings, storeSettings } from './storage-settings.ts'

export const serverFields = {
  host: z.string().min(1).default('127.0.0.1').describe('The address that `run` listens on.'),
  port: z.int().min(0).max(65_535).default(3000).describe('The port that `run` listens on. 0 picks one.'),
  token: z
    .string()
    .regex(/^[!-~]+$/, { error: 'expected printable ASCII characters without spaces, and at least one' })
    .optional()
    .describe('The bearer token that requests must bring. Take it from the environment.'),
  users: z
    .record(
      z.string().min(1),
      z.strictObject({ password: passwordHash.describe('A hash, from `millrace hash-password`.') }),
    )
    .optional()
    .describe("Who may log in to FairCom's API, each with a hash from `millrace hash-password`."),
  auth: z.enum(['none']).optional().describe('none: listen off loopback without a token.'),
  publicUrl: z
    .url({ protocol: /^https?$/, error: 'expected a URL that begins with http:// or https://' })
    .optional()
    .describe('The URL at which people reach the server, if it is behind a proxy.'),
  allowedHosts: z
    .array(z.string().regex(/^[\w.-]+$/, { error: 'expected a host name, without scheme or port' }))
    .default([])
    .describe('Other names by which requests may address the server.'),
  apiPrefix: z
    .string()
    .regex(/^(\/[\w.~-]+)*\/?$/, { error: 'expected a path, such as /api' })
    .min(1)
    .default('/')
    .describe("Goes in front of Farm Data's routes /heads and /reflection."),
}

const serverSettings = z
  .strictObject(serverFields)
  .refine(({ token, auth }) => token === undefined || auth === undefined, {
    path: ['auth'],
    error: 'expected either a token or `auth: none`, not both',
  })
  .prefault({})
  .describe('The HTTP server.')

const CORE_SECTIONS = {
  log: logSettings,
  store: storeSettings,
  server: serverSettings,
  limits: limitsSettings,
  connections: connectionsSettings,
  streams: streamsSettings,
}

type ProjectSchema = z.ZodObject<
  typeof CORE_SECTIONS & { [Section in keyof Features]: Features[Section]['settings'] },
  z.core.$strict
>

/** What `millrace.yaml` holds. */
export type ProjectSettings = z.input<ProjectSchema>
/** With defaults filled in, sizes in bytes and durations in milliseconds. */
export type Settings = z.output<ProjectSchema>
export type ServerSettings = Settings['server']

/** Paths begin inside the section. */
export function checkServer({ users, token }: ServerSettings, report: Report): void {
  if (users === undefined || token !== undefined) return
  const cause =
    "server.users guards only FairCom's API, and the other routes reach the same tables without a log-in."
  report({ path: ['users'], code: 'open-routes', warning: true, cause, fix: 'Set server.token as well.' })
}

export async function projectSchema(): Promise<ProjectSchema> {
  const sections = (await loadFeatures()).map(([section, feature]) => [section, feature.settings])
  return z.strictObject({ ...CORE_SECTIONS, ...Object.fromEntries(sections) }) as ProjectSchema
}

/** The JSON Schema of the project file, as text, for editors. */
export async function projectJsonSchema(): Promise<string> {
  const schema = z.toJSONSchema((await projectSchema()).meta({ title: 'Millrace project' }), {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
  })
  return `${JSON.stringify(schema, null, 2)}\n`
}
