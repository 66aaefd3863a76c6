// The scenario on servers of its own, as it kills them.

import { test } from 'vitest'
import { openSite as openMysqlSite } from '../src/deliveries/mysql/testing/site.ts'
import { openSite as openPostgresSite } from '../src/deliveries/postgres/testing/site.ts'
import { deliverThroughFaults } from './support/deliveries/scenario.ts'
import { mongoWarehouse, serverOutage, sqlWarehouse } from './support/deliveries/warehouses.ts'
import { ownServers } from './support/own-servers.ts'

const servers = ownServers(['postgres', 'mysql', 'mongodb'])

test('PostgreSQL equals the oracle after kills of the worker and of the server', async () => {
  const site = await openPostgresSite(servers.env.POSTGRES_URL)
  await deliverThroughFaults(await sqlWarehouse(site), serverOutage(servers, 'postgres'))
})

test('MariaDB equals the oracle after kills of the worker and of the server', async () => {
  const site = await openMysqlSite(servers.env.MYSQL_URL)
  await deliverThroughFaults(await sqlWarehouse(site), serverOutage(servers, 'mysql'))
})

test('MongoDB equals the oracle after kills of the worker and of the server', async () => {
  await deliverThroughFaults(await mongoWarehouse(servers.env.MONGODB_URL), serverOutage(servers, 'mongodb'))
})
