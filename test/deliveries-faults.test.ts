// The scenario on the destinations that need no server. deliveries-faults.services.test.ts has the others.

import { onTestFinished, test } from 'vitest'
import { openSite } from '../src/deliveries/sqlite/testing/site.ts'
import { deliverThroughFaults } from './support/deliveries/scenario.ts'
import { snowflakeWarehouse, sqlWarehouse, volumeOutage } from './support/deliveries/warehouses.ts'

test('SQLite equals the oracle after kills and the loss of its folder', async () => {
  const site = await openSite()
  onTestFinished(() => site.remove())
  await deliverThroughFaults(await sqlWarehouse(site), volumeOutage(site.settings.path))
})

test('the double of Snowflake equals the oracle after kills and an outage', async () => {
  await deliverThroughFaults(...(await snowflakeWarehouse()))
})
