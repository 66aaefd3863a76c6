/** @import { Sample } from '../orders/generator.js' */
/** @import { HttpClient } from '../tools/http-client.js' */
import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isolated } from '../tools/isolated.js'
import { ProjectFolder } from '../tools/project-folder.js'
import { timed, waitFor } from '../tools/timing.js'
import { JOBS } from './jobs.js'

export const [INPUT, OUTPUT] = ['orders', 'out']

/** One processor, named after its job, between two streams. */
export class ProcessorProject extends ProjectFolder {
  #job

  /**
   * @param {string} folder
   * @param {string} job
   * @param {import('../tools/project-folder.js').FolderOptions} options
   */
  constructor(folder, job, options) {
    const { settings, script } = JOBS[job]
    const processor = { from: INPUT, to: OUTPUT, ...settings, script: script && './script.js' }
    super(
      folder,
      `streams: { ${INPUT}: { key: id } }\nprocessors: { ${job}: ${JSON.stringify(processor)} }\n`,
      options,
    )
    if (script) writeFileSync(join(folder, 'script.js'), `export default ${script}\n`)
    this.#job = job
  }

  /**
   * The processor is paused until a fresh `run` listens, so that the start of the process is not timed. That of the
   * sandbox is, and so is the sync that a reader of the output waits for.
   * @param {string} file
   * @param {number} count Of its orders.
   */
  async process(file, count) {
    await this.command(['pause', this.#job])
    await this.command(['send', INPUT, file])
    const { result: ms, usage } = await this.serving(this.#job, (client) =>
      timed(async () => {
        await client.call('POST', `/v1/stages/${this.#job}/resume`)
        await waitFor(`${count} messages to be processed`, async () => (await receivedAt(client)) >= count)
        await client.call('GET', `/v1/streams/${OUTPUT}?limit=1`)
      }),
    )
    return { ms, ...usage }
  }

  /**
   * Throws unless the output is the job's for these orders.
   * @param {Sample} sample
   * @returns {Promise<number>} The number of messages.
   */
  async check(sample) {
    const file = join(this.folder, 'output.ndjson')
    const stdout = openSync(file, 'w')
    await this.command(['read', OUTPUT], { stdout }).finally(() => closeSync(stdout))
    const count = await isolated(import.meta.resolve('./jobs.js'), 'checkOutput', file, this.#job, sample)
    rmSync(file)
    return count
  }
}

/**
 * Throws if the processor fails or rejects a message.
 * @param {HttpClient} client
 */
async function receivedAt(client) {
  const [{ failure, counts }] = JSON.parse(await client.call('GET', '/v1/status')).stages
  if (failure) throw new Error(`The processor failed: ${failure}`)
  if (counts.rejected > 0) throw new Error(`The processor rejected messages: ${JSON.stringify(counts)}`)
  return counts.received
}
