// Lists the devices. Run it with: gjs -m list.js

import Gpu from 'gi://Gpu?version=1.0';

for (const device of Gpu.Registry.get_default().list_devices(Gpu.Api.ALL, Gpu.DeviceType.ALL))
    print(`${device.format('name')}: ${device.format('total-memory')}`);
