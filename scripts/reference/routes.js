// The page of routes, from the OpenAPI document that a running project serves.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { OPERATIONS } from '../../dist/internals.js'
import { inCheckout } from '../checkout.js'
import { wordsOf } from './commands.js'
import { code, page, sentence, table } from './markdown.js'

/** Some routes exist only with these settings. With no journey, nothing is sent. */
const PROJECT = `
server: { publicUrl: "https://millrace.invalid" }
journeys: {}
connections:
  sms: { type: sms-gateway, url: "https://gateway.invalid", inbound: { secret: at-least-16-characters } }
`

export async function routesPage() {
  const routes = Object.entries((await openApiDocument()).paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => ({ ...route, name: `${method.toUpperCase()} ${path}` })),
  )
  const [operations, others] = [true, false].map((is) =>
    routes.filter((route) => 'operationId' in route === is),
  )
  return page('Routes', [
    'Every route of `millrace run`. [HTTP](../http.md) has what they share, and `GET /v1/openapi.json` the schemas of their replies.',
    '## Operations',
    "Each does what its command does, and a parameter means what the command's option of that name means.",
    table(
      ['route', 'command', 'query', 'body'],
      operations.map((route) => {
        const words = wordsOf(OPERATIONS[route.operationId])
        const command = `[${code(words)}](commands.md#${words.replaceAll(' ', '-')})`
        return [code(route.name), command, queryOf(route), bodyOf(route)]
      }),
    ),
    '## Other routes',
    'Those under `/l/` need `server.publicUrl` and journeys, and that for SMS needs a gateway with `inbound`.',
    table(
      ['route', 'what it does', 'query', 'needs `server.token`'],
      others.map((route) => [
        code(route.name),
        sentence(route.summary),
        queryOf(route),
        route.security ? 'no' : 'yes',
      ]),
    ),
  ])
}

function queryOf({ parameters }) {
  return parameters
    .flatMap((parameter) => (parameter.in === 'query' ? [code(parameter.name)] : []))
    .join(', ')
}

function bodyOf({ name, requestBody }) {
  if (!requestBody) return ''
  const fields = requestBody.content['application/json'].schema?.properties
  if (!fields) return sentence(requestBody.description)
  const outsidePath = Object.keys(fields).filter((field) => !name.includes(`{${field}}`))
  return `JSON with ${outsidePath.map(code).join(', ')}`
}

async function openApiDocument() {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  writeFileSync(join(folder, 'millrace.yaml'), PROJECT)
  const args = [inCheckout('dist', 'cli', 'main.js'), 'run', '--port', '0']
  const server = spawn(process.execPath, args, { cwd: folder })
  const ended = once(server, 'close')
  let log = ''
  server.stderr.on('data', (text) => (log += text))
  try {
    for await (const line of createInterface(server.stdout))
      return await (await fetch(`${line.split(' ').at(-1)}/v1/openapi.json`)).json()
    throw new Error(`millrace run did not start:\n${log}`)
  } finally {
    server.kill()
    await ended
    rmSync(folder, { recursive: true })
  }
}
