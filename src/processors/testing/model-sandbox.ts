import type { Dice } from '../../model/testing/dice.ts'
import type { Host, Sandbox, SandboxOptions } from '../../sandbox/contract.ts'

type Main = (...values: unknown[]) => unknown

/** Keeps the sandbox's contract on this thread, for a trusted function. It opens at once, and ends stints at random. */
export function modelSandbox<SetUp>(
  main: Main,
  { harness, setUp }: SandboxOptions<SetUp>,
  dice: Dice,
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
    async run(inputs, host) {
      for (const [index, input] of inputs.entries()) {
        host.done(await outcomeOf(input, host), index)
        if (dice.chance(15)) return
      }
    },
    async close() {},
  }
}
