"""Prints a Vala program that prints what dump.c does, and names each property in its source."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tables import TABLES  # noqa: E402

SPELL = {"DOUBLE": "((int64) (v * 1024)).to_string ()",
         "STRING": 'v ?? ""', "STRV": 'string.joinv (";", v)',
         "VARIANT": 'v != null ? v.print (false) : ""',
         "OBJECT": 'v != null ? v.get_type ().name () : ""'}

for name in ("CudaDevice", "ClDevice", "VkDevice"):
    print(f"void dump_{name} (int i, Gpu.{name} device) {{")
    for prop, kind in [(row.name, row.kind) for row in TABLES[f"Gpu{name}"].rows] + [
            ("card", "OBJECT"), ("instance", "OBJECT")]:
        print(f'{{ var v = device.{prop.replace("-", "_")}; print ("%d {prop}=%s\\n", i,',
              SPELL.get(kind, "((int64) v).to_string ()"), "); }")
    print("}")

print("""void main () {
    int i = 0;
    foreach (var device in Gpu.Registry.get_default ().list_devices (ALL, ALL)) {
        if (device is Gpu.CudaDevice)
            dump_CudaDevice (i++, (Gpu.CudaDevice) device);
        else if (device is Gpu.VkDevice)
            dump_VkDevice (i++, (Gpu.VkDevice) device);
        else
            dump_ClDevice (i++, (Gpu.ClDevice) device);
    }
}""")
