// Keeps the database of a project on Kafka and MongoDB, and where its topics end.

import { join } from 'node:path'
import { writePacked } from './files.js'
import { customer, ORDERS, order } from './records.js'
import { Servers, uniqueName } from './servers.js'

const READS = ['views/people', 'views/people?where={"latest":12}', 'errors']

export async function writeCluster(site, into) {
  const servers = new Servers(`${uniqueName()}.`)
  try {
    site.env = servers.env
    const api = await site.serve()
    // The store compresses a long document.
    await api.send('customers', customer(1, 'ann'), { ...customer(2, 'bob'), notes: 'long '.repeat(4000) })
    await api.send('orders', ...ORDERS, order(17, 1, 0.4))
    await api.stop()
    await site.run('run --until-idle')
    const idle = await site.serve()
    writePacked(join(into, 'replies.json'), JSON.stringify(await idle.getAll(READS)))
    await idle.stop()
    writePacked(join(into, 'mongodb.json'), await servers.dumpDatabase())
    const topics = await servers.describeTopics()
    writePacked(join(into, 'kafka.json'), JSON.stringify({ topicPrefix: servers.topicPrefix, topics }))
  } finally {
    await servers.close()
  }
}
