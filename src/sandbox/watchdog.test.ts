import { afterEach, expect, test, vi } from 'vitest'
import { CELL_COUNT, Cell, CONDEMNED } from './protocol.ts'
import { Watchdog } from './watchdog.ts'

afterEach(() => vi.restoreAllMocks())

function watched() {
  const cells = new Int32Array(new SharedArrayBuffer(CELL_COUNT * 4))
  const watchdog = new Watchdog(cells, 1000)
  const clocks = { wallMs: 0, processorMs: 0 }
  vi.spyOn(performance, 'now').mockImplementation(() => clocks.wallMs)
  vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({ user: clocks.processorMs * 1000, system: 0 }))
  function after(wallMs: number, processorMs: number) {
    clocks.wallMs += wallMs
    clocks.processorMs += processorMs
    return [watchdog.check(), cells[Cell.call]]
  }
  function begin(serial: number) {
    cells[Cell.call] = serial
    after(0, 0)
    after(0, 0)
  }
  return { watchdog, after, begin }
}

test('a call is told to stop when its time is up, and condemned if it goes on', () => {
  const { after, begin } = watched()
  begin(1)
  expect(after(900, 900)).toEqual([false, 1])
  begin(2)
  expect(after(900, 900)).toEqual([false, 2])
  expect(after(100, 100)).toEqual([false, -2])
  expect(after(60_000, 50)).toEqual([false, -2])
  expect(after(50, 50)).toEqual([true, CONDEMNED])
})

test('neither a frozen machine nor a busy host uses up the time', () => {
  const { watchdog, after, begin } = watched()
  begin(1)
  watchdog.pause()
  expect(after(60_000, 60_000)).toEqual([false, 1])
  watchdog.resume()
  expect(after(10, 10)).toEqual([false, 1])
  begin(2)
  expect(after(60_000, 10)).toEqual([false, 2])
})
