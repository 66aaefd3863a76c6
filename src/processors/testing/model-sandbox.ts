import type { Host, Outcome, Sandbox } from '../../sandbox/contract.ts'

export type Main = (...values: unknown[]) => Promise<unknown>

/** Stands for a sandbox and its harness on this thread, for a trusted function. It opens at once. */
export function modelSandbox(main: Main, endsStint: () => boolean): Sandbox {
  return {
    async run(inputs, host, { signal }) {
      for (const [index, input] of inputs.entries()) {
        host.done(await outcomeOf(main, input, host), index)
        if (signal?.aborted || endsStint()) return
      }
    },
    async close() {},
  }
}

/** A failed answer abandons the call, unseen by the script. */
function outcomeOf(main: Main, input: string, host: Host): Promise<Outcome> {
  return new Promise((resolve, abandon) => {
    const method = (cache: string, op: string) => async (key: unknown, value: unknown, v: unknown) => {
      const request = JSON.stringify({ op, cache, key, value, v })
      const { result, error } = JSON.parse(
        await new Promise((answer) => host.ask(request).then(answer, abandon)),
      )
      if (error) throw error
      return result
    }
    const caches = (cache: string): object =>
      Object.fromEntries(['get', 'set', 'update', 'delete'].map((op) => [op, method(cache, op)]))
    main(JSON.parse(input), caches).then(
      (result) => resolve(JSON.stringify(result)),
      (error) => resolve({ kind: 'thrown', cause: String(error) }),
    )
  })
}
