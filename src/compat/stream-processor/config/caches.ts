import { z } from 'zod'
import { isObject, type Json, type Path } from '../../../model/json.ts'
import { HTTP_CACHE_METHODS } from '../../../processors/caches/settings.ts'
import type { Connections } from '../../mia/config/connections.ts'
import { choice } from '../../mia/config/kafka-connection.ts'
import { mongoConnection } from '../../mia/config/mongo-connection.ts'
import { Section } from '../../mia/config/section.ts'

/** Mia's pages spell one of them both ways. */
const cacheType = z.enum(['in-memory', 'mongodb', 'farm-data', 'farmdata', 'http-rest'])
const method = choice(HTTP_CACHE_METHODS.map((name) => name.toLowerCase()))
const pairList = z.array(z.custom<Json>(isObject, { error: 'expected {"key": …, "value": …}' })).default([])

/** The settings of `http` that Mia has under "get". */
const UNDER_GET = ['path', 'method', 'headers', 'query']

export interface Caches {
  readonly caches: Record<string, object>
  /** One for each MongoDB cache, by that cache's name. */
  readonly connections: Record<string, object>
}

/** The result may be used only if no error was reported. */
export function cachesOf(all: Section | undefined, connections: Connections): Caches {
  const caches = new Map<string, object>()
  const used = new Map<string, object>()
  for (const { name } of all?.entries ?? []) {
    const cache = all?.section([name])
    const type = cache?.value('type', cacheType)
    if (!cache || !type) continue
    if (type === 'in-memory') caches.set(name, { type: 'durable' })
    else if (type === 'mongodb') {
      used.set(name, mongoConnection(cache, connections, 'Millrace names its connections itself'))
      caches.set(name, { type, connection: name, collection: cache.value('collection', z.string()) })
    } else {
      const reach = {
        url: cache.value('url', z.string()),
        http2: cache.value('http2', z.boolean().optional()),
      }
      const rest =
        type === 'http-rest' ? restOf(cache) : { type: 'farm-data', head: cache.value('head', z.string()) }
      if (rest) caches.set(name, { ...reach, ...rest })
    }
  }
  return { caches: Object.fromEntries(caches), connections: Object.fromEntries(used) }
}

/** Where the file has what a cache's settings have at this path, which begins with its name. */
export function cachePath([name = '', setting, ...within]: Path): Path {
  if (setting === undefined) return ['caches', name]
  return UNDER_GET.includes(String(setting))
    ? ['caches', name, 'get', setting]
    : ['caches', name, setting, ...within]
}

function restOf(cache: Section): object | undefined {
  if (!cache.find('get')) {
    const cause = `${cache.path.join('.')} has no "get", so it can answer nothing, and the script is not given it.`
    const fix = 'Add "get": {"method": "GET", "path": "/…"}, or remove the cache.'
    return void cache.reading.report({ path: cache.path, code: 'no-effect', cause, fix, warning: true })
  }
  const get = cache.section(['get'])
  if (!get) return undefined
  const headers = pairsOf(get, 'headers', (name) => name.toLowerCase())
  return {
    type: 'http',
    path: get.value('path', z.string()),
    method: get.value('method', method)?.toUpperCase(),
    headers: Object.fromEntries([...headers].map(([name, values]) => [name, values.join(', ')])),
    query: Object.fromEntries(pairsOf(get, 'query', (name) => name)),
  }
}

function pairsOf(get: Section, list: string, spell: (name: string) => string): Map<string, string[]> {
  const pairs = new Map<string, string[]>()
  for (const [index, item] of (get.value(list, pairList) ?? []).entries()) {
    const pair = Section.of(get.reading, [...get.path, list, index], item)
    const [key, value] = [pair.value('key', z.string().min(1)), pair.secret(['value'], z.string())]
    if (key !== undefined && value !== undefined)
      pairs.set(spell(key), [...(pairs.get(spell(key)) ?? []), value])
  }
  return pairs
}
