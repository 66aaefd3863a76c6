import { transform } from 'esbuild'
import { expect, test } from 'vitest'
import { type Compiler, withOwnCompiler } from './own-compiler.ts'
import { compilePlain } from './plain.ts'

test('a compiler of its own is stopped at its deadline, and the shared one goes on', async () => {
  await compilePlain('1', 'before')
  const endless = withOwnCompiler(
    'a.js',
    async (compiler) => {
      expect(compiler.transform).not.toBe(transform)
      return new Promise(() => {})
    },
    { timeoutMs: 1, memoryBytes: 2 ** 30 },
  )
  await expect(endless).rejects.toThrow('too complex to compile in 0.001 s')
  expect((await compilePlain('record.a = 1', 'after')).code).toContain('record.a = 1')
})

test('a few lines that would fill the memory are stopped at the limit, and the next compile goes on', async () => {
  const doublings = Array.from({ length: 24 }, (_, at) => `a${at + 1} = a${at} + a${at}`)
  const limits = { timeoutMs: 100_000, memoryBytes: 48 * 2 ** 20 }
  const greedy = async (compiler: Compiler): Promise<never> => {
    await compiler.transform(`enum E { a0 = 'xxxx', ${doublings} }`, { loader: 'ts' })
    throw new Error('It was not stopped')
  }
  const [first, second] = await Promise.allSettled([
    withOwnCompiler('a.ts', greedy, limits),
    withOwnCompiler('b.js', (compiler) => compilePlain('record.a = 1', 'b.js', compiler)),
  ])
  expect(first).toMatchObject({ reason: { message: expect.stringContaining('in 48 MiB of memory') } })
  expect(second).toMatchObject({ value: { name: 'b.js' } })
})
