"""Lists the devices."""

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import Gpu  # noqa: E402

for device in Gpu.Registry.get_default():
    print(f"{device.format('name')}: {device.format('total-memory')}")
