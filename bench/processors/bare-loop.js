import variant from '@jitl/quickjs-wasmfile-release-sync'
import { newQuickJSWASMModuleFromVariant } from 'quickjs-emscripten-core'
import { firstOrders } from '../orders/generator.js'
import { compareMessages, JOBS, messageOf } from './jobs.js'

const WARM_UP_RECORDS = 20_000

/**
 * The mapping in QuickJS as it is shipped, on this thread: no limits, no log, and the texts in memory beforehand.
 * @param {import('../orders/generator.js').Sample} sample
 * @returns {Promise<number>} Milliseconds.
 */
export async function mapBare(sample) {
  const { script, expected } = JOBS.mapping
  const orders = firstOrders(sample)
  const inputs = orders.map((order) => JSON.stringify(messageOf(order)))
  const context = (await newQuickJSWASMModuleFromVariant(variant)).newContext()
  const source = `((map, { parse, stringify }) => (text) => stringify(map(parse(text))))(${script}, JSON)`
  const map = context.unwrapResult(context.evalCode(source))
  const call = (text) => {
    const input = context.newString(text)
    const result = context.unwrapResult(context.callFunction(map, context.undefined, input))
    const output = context.getString(result)
    input.dispose()
    result.dispose()
    return output
  }

  inputs.slice(0, WARM_UP_RECORDS).forEach(call)
  const start = performance.now()
  const outputs = inputs.map(call)
  const ms = performance.now() - start
  compareMessages(
    outputs.flatMap((text) => JSON.parse(text)),
    expected(orders),
  )
  return ms
}
