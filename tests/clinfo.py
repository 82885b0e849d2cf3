"""Holds a snapshot against the output of `clinfo --raw`."""

import re

from tables import ENUMS, ROWS

# Asked of a compiled kernel, and of the loader: neither is a device's or a platform's.
NOT_QUERIES = ("CL_KERNEL_", "CL_ICDL_")


def parse(text):
    """Returns each platform as (its values, [each device's values])."""
    platforms, index = [], -1
    for match in re.finditer(r"^(?:\[\w*/(\*|\d+)\])? *(CL_\w+) *(.*)$", text, re.M):
        where, constant, value = match.groups()
        if constant.startswith(NOT_QUERIES) or re.match(r"<.*(error|size mismatch)", value):
            continue
        # Debian 13's clinfo garbles the names of these bits.
        if "CL_UNKNOWN_FP_ATOMIC_BIT" in value:
            continue
        if where is None:
            if constant == "CL_PLATFORM_NAME":
                platforms.append(({}, []))
            platforms[-1][0][constant] = value.strip()
        elif where == "*":
            index += constant == "CL_PLATFORM_NAME"
        else:
            devices = platforms[index][1]
            if int(where) == len(devices):
                devices.append({})
            devices[-1][constant] = value.strip()
    return platforms


def expected(row, text):
    """What a snapshot should hold for clinfo's text."""
    if row.target:
        nicks = {member.constant: member.nick for member in ENUMS[row.target].members}
        # clinfo gives the bits that it has no name for as a number.
        bits = sum(int(number, 16) for number in re.findall(r"\| (0x\w+)", text))
        names = re.findall(r"CL_\w+", text) + [
            member.constant for member in ENUMS[row.target].members if member.value & bits]
        if row.answer == "enum":
            return nicks[names[0]]
        if row.answer == "flags":
            names.sort(key=list(nicks).index)
        return [nicks[name] for name in names if name != "CL_NONE"]
    if row.answer == "bool":
        return {"CL_TRUE": True, "CL_FALSE": False}[text]
    if row.answer == "name-versions":
        return [[name, int(version, 0)]
                for name, version in re.findall(r"\s*(.+?):(0x[0-9a-f]+|0)\b", text)]
    if row.kind == "VARIANT":
        return [int(word, 0) for word in text.split()]
    if row.kind == "STRV":
        return [word for word in text.split(";" if row.answer == "list" else None) if word]
    if row.answer == "pci-bus-info":
        return text.split(", ")[-1]
    if row.answer == "luid":
        return text.replace("-", "")
    return text if row.kind == "STRING" else int(text, 0)


def _differences(theirs, ours):
    for constant, text in theirs.items():
        row = ROWS[constant]
        want = expected(row, text)
        if constant == "CL_DEVICE_LUID_KHR" and theirs["CL_DEVICE_LUID_VALID_KHR"] == "CL_FALSE":
            want = None
        # PoCL sets this bit for doubles too, and clinfo spells it for single precision alone.
        if constant == "CL_DEVICE_DOUBLE_FP_CONFIG":
            want += [nick for nick in ours[row.name] if nick == "correctly-rounded-divide-sqrt"]
        if ours.get(row.name) != want:
            yield f"{ours['name']}: {constant} is {text!r}, ours {ours.get(row.name)!r}"


def compare(text, snapshot):
    """Returns the number of values compared, and a line for each that differs."""
    devices = [device for device in snapshot["devices"] if device["api"] == "opencl"]
    platforms = [device["platform"] for device in devices] + snapshot["empty-platforms"]
    pairs = []
    for platform, theirs in parse(text):
        name = platform["CL_PLATFORM_NAME"]
        pairs.append((platform, next(p for p in platforms if p["name"] == name)))
        pairs += zip(theirs, [d for d in devices if d["platform"]["name"] == name], strict=True)
    return (sum(len(theirs) for theirs, _ in pairs),
            [line for theirs, ours in pairs for line in _differences(theirs, ours)])
