// Prints what dump.c does, through the camelCase properties.

import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Gpu from 'gi://Gpu?version=1.0';

function spell(value, type) {
    if (type === GObject.TYPE_DOUBLE)
        return Math.trunc(value * 1024);
    if (value instanceof GLib.Variant)
        return value.print(false);
    if (value instanceof GObject.Object)
        return value.constructor.$gtype.name;
    if (Array.isArray(value))
        return value.join(';');
    if (value === null)
        return '';
    return typeof value === 'string' ? value : Number(value);
}

Gpu.Registry.get_default().list_devices(Gpu.Api.ALL, Gpu.DeviceType.ALL).forEach((device, i) => {
    for (const pspec of GObject.Object.list_properties.call(device.constructor)) {
        const value = device[pspec.name.replace(/-(.)/g, (_, c) => c.toUpperCase())];
        print(`${i} ${pspec.name}=${spell(value, pspec.value_type)}`);
    }
});
