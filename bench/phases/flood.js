import { rmSync } from 'node:fs'
import { figure } from '../figures.js'
import { hasWork } from '../project.js'
import { countEvents } from '../shop/workload.js'
import { cpuSecondsOf } from '../tools/server-cpu.js'
import { timed, waitFor } from '../tools/timing.js'

/** @type {import('../main.js').Phase} */
export const flood = {
  summary: 'the snapshot, and then the changes, each sent all at once to one `run`',
  async measure({ newProject, workload }) {
    const project = newProject('flood')
    const { result: figures, usage } = await project.serving('flood', async (client, pid) => {
      const isIdle = async () => !hasWork(JSON.parse(await client.call('GET', '/v1/status')))
      const measure = async (name, part) => {
        const [events, cpuBefore] = [await countEvents(part), cpuSecondsOf(pid)]
        let senders
        const ms = await timed(async () => {
          senders = await project.sendTogether(part)
          await waitFor('the view to catch up', isIdle)
        })
        const sendersCpu = senders.reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0)
        return [
          figure(name, (events / ms) * 1000, 'events/s'),
          figure(`CPU, ${name}`, cpuSecondsOf(pid) - cpuBefore + sendersCpu, 's'),
        ]
      }
      return [...(await measure('snapshot', workload.snapshot)), ...(await measure('live', workload.changes))]
    })
    figures.push(
      figure('peak memory', usage.peakBytes / 1e6, 'MB'),
      figure('disk', project.diskBytes() / 1e6, 'MB'),
      figure('checked', await project.check(), 'documents'),
    )
    rmSync(project.folder, { recursive: true })
    return figures
  },
}
