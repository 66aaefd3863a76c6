/** @import { HttpClient } from '../tools/http-client.js' */
import { ProjectFolder } from '../tools/project-folder.js'
import { waitFor } from '../tools/timing.js'

export const STREAM = 'orders'
export const DELIVERY = 'copy'

/** One stream of orders, delivered to PostgreSQL with the default settings. */
export class DeliveryProject extends ProjectFolder {
  /**
   * @param {string} folder
   * @param {string} url
   * @param {import('../tools/project-folder.js').FolderOptions} options
   */
  constructor(folder, url, options) {
    const settings = [
      `streams: { ${STREAM}: { key: id, variation: version, deleted: deleted } }`,
      `connections: { warehouse: { type: postgres, url: ${JSON.stringify(url)} } }`,
      `deliveries: { ${DELIVERY}: { from: ${STREAM}, connection: warehouse } }`,
    ]
    super(folder, `${settings.join('\n')}\n`, options)
  }
}

/** @param {{ stages: { name: string, lag: number, counts: Record<string, number>, failure?: string }[] }} status */
export function deliveryIn({ stages }) {
  return stages.find(({ name }) => name === DELIVERY)
}

/** @param {HttpClient} client */
export async function deliveryStatus(client) {
  return deliveryIn(JSON.parse(await client.call('GET', '/v1/status')))
}

/**
 * Throws if the delivery fails or rejects a change on the way.
 * @param {HttpClient} client
 * @param {number} count
 */
export async function allProcessed(client, count) {
  await waitFor(`${count} changes to be processed`, async () => {
    const { failure, counts } = await deliveryStatus(client)
    if (failure) throw new Error(`The delivery failed: ${failure}`)
    if (counts.errors > 0) throw new Error(`The delivery rejected changes: ${JSON.stringify(counts)}`)
    return counts.processed >= count
  })
}
