import type { Host, Sandbox, SandboxOptions } from '../../sandbox/contract.ts'

export type Main = (...values: unknown[]) => unknown

/** Keeps the sandbox's contract on this thread, for a trusted function. It opens at once. */
export function modelSandbox<SetUp>(
  main: Main,
  { harness, setUp }: SandboxOptions<SetUp>,
  endsStint: () => boolean,
): Sandbox {
  /** A failed answer abandons the call, unseen by the script. */
  const outcomeOf = (input: string, host: Host): Promise<Parameters<Host['done']>[0]> =>
    new Promise((resolve, abandon) => {
      const ask = (request: string): Promise<string> =>
        new Promise((answer) => host.ask(request).then(answer, abandon))
      const refuse = (reason: string): never => {
        throw new Error(reason)
      }
      const call = harness({ parse: JSON.parse, stringify: JSON.stringify, ask, refuse }, setUp)
      Promise.resolve(call(main, input)).then(resolve, (error) =>
        resolve({ kind: 'thrown', cause: String(error) }),
      )
    })
  return {
    async run(inputs, host, { signal }) {
      for (const [index, input] of inputs.entries()) {
        host.done(await outcomeOf(input, host), index)
        if (signal?.aborted || endsStint()) return
      }
    },
    async close() {},
  }
}
