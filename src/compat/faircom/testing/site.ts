import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { Router } from '../../../api/router.ts'
import { Server } from '../../../api/server.ts'
import { parseJson, stringifyJson } from '../../../model/json.ts'
import { silentLogger } from '../../../model/logger.ts'
import { loadSettings } from '../../../project/load.ts'
import { Project } from '../../../project/project.ts'
import type { ProjectSettings } from '../../../project/settings.ts'

// biome-ignore lint/suspicious/noExplicitAny: tests reach into replies freely
export type Reply = any

/** A client of the API, over HTTP. */
export class Client {
  readonly url: string
  authToken: string | undefined

  constructor(url: string) {
    this.url = url
  }

  async post(body: string | Uint8Array): Promise<Reply> {
    return parseJson(await (await fetch(`${this.url}/api`, { method: 'POST', body })).text())
  }

  ask(action: string, params?: object, others?: object): Promise<Reply> {
    return this.post(stringifyJson({ action, params, authToken: this.authToken, ...others }))
  }

  /** Gives the result, and throws if the action is refused. */
  async run(action: string, params?: object, responseOptions?: object): Promise<Reply> {
    const { errorCode, errorMessage, result } = await this.ask(action, params, { responseOptions })
    if (errorCode !== 0) throw new Error(`${errorCode} ${errorMessage}`)
    return result
  }

  async logIn(params: object = {}): Promise<this> {
    const { authToken } = await this.run('createSession', { username: 'admin', password: 'any', ...params })
    this.authToken = authToken
    return this
  }
}

/** Serves a project whose stages do not run. It ends with the test. */
export async function serve(settings: ProjectSettings = {}): Promise<{ client: Client; project: Project }> {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-faircom-'))
  const { blueprint } = await loadSettings(settings)
  const project = await Project.open(blueprint, folder, silentLogger)
  const place = { ...blueprint.settings.server, port: 0 }
  const server = new Server(await Router.open(project, place, silentLogger))
  onTestFinished(async () => {
    await server.close()
    await project.close()
    rmSync(folder, { recursive: true, force: true })
  })
  return { client: new Client(await server.listen(place)), project }
}
