"""Holds a snapshot against the output of `vulkaninfo`."""

import re

from tables import ENUMS, TABLES, to_number

TABLE = TABLES["GpuVkDevice"]
MEMBERS = {member: row for row in TABLE.rows if row.structure for member in row.constants}


def stem_of(structure):
    """An extension's structure keeps its members when it is promoted, except for this one."""
    return re.sub("(?<!DivisorProperties)EXT$|KHR$", "", structure)


STRUCTURES = {stem_of(structure.name) for structure in TABLE.structures}

# vulkaninfo 1.3.239 is silent about these bits, which are newer.
NEWER = re.compile("rotate|encode|av1|vp9")

# A member that means nothing, and that gpudev leaves out, unless another is true.
ONLY_WITH = {"deviceLUID": "deviceLUIDValid", "deviceNodeMask": "deviceLUIDValid",
             "primaryMajor": "hasPrimary", "primaryMinor": "hasPrimary",
             "renderMajor": "hasRender", "renderMinor": "hasRender"}


class Node:
    """A line, and the lines that are indented below it."""

    def __init__(self, line):
        self.name, self.text = re.match(r"([^ :=]*) *[:=]? *(.*)", line).groups()
        self.children = []

    def __getitem__(self, name):
        return next(child for child in self.children if child.name == name)

    def __contains__(self, name):
        return any(child.name == name for child in self.children)

    @property
    def number(self):
        return int(self.text.split()[0].rstrip(":"), 0)


def parse(text):
    """Returns a node for each device, whose children are its structures."""
    devices = []
    for section in re.split(r"^GPU\d+:$", text, flags=re.M)[1:]:
        trail = [Node("GPU")]
        for line in section.splitlines():
            if line.strip("\t -="):
                del trail[len(line) - len(line.lstrip("\t")) + 1:]
                trail.append(Node(line.strip()))
                trail[-2].children.append(trail[-1])
        devices.append(trail[0])
    return devices


def member_number(enumeration, name):
    def stem(constant):
        return re.sub(r"^VK_|_BIT(_[A-Z]*)?$|_(KHR|EXT|NV)$", "", constant)

    return {stem(m.constant): m.value for m in ENUMS[enumeration].members}[stem(name)]


def read_flags(enumeration, node):
    names = [child.name for child in node.children] or re.findall(r"[A-Z]\w+", node.text)
    return sum(member_number(enumeration, name) for name in names if name != "None")


def flags_pair(enumeration, node, ours):
    theirs = read_flags(enumeration, node)
    newer = sum(member.value for member in ENUMS[enumeration].members if NEWER.search(member.nick))
    return theirs, ours & ~(newer & ~theirs)


def member_pair(row, node, ours):
    """Returns vulkaninfo's value and ours, in one form."""
    if ours is None:
        return None if row.answer == "uuid" and not node.text.strip("0-") else node.text, None
    if row.kind == "FLAGS":
        return flags_pair(row.target, node, to_number(row, ours))
    if row.kind == "ENUM":
        return member_number(row.target, node.text), to_number(row, ours)
    if row.answer == "bool":
        return {"true": True, "false": False}[node.text], ours
    if row.answer == "float":
        return node.text, f"{ours:g}"
    if row.answer == "floats":
        return [child.name for child in node.children], [f"{item:g}" for item in ours]
    if row.answer == "uints":
        return [int(child.name) for child in node.children], ours
    if row.answer == "layouts":
        return len(node.children), len(ours)
    if row.answer == "four-parts":
        return ".".join(child.text for child in node.children) or node.text, ours
    if row.answer == "luid":
        return node.text.replace("-", ""), ours
    return node.text if row.kind == "STRING" else node.number, ours


def member_pairs(theirs, ours):
    for structure in theirs.children:
        if stem_of(structure.name) not in STRUCTURES and "Vulkan1" not in structure.name:
            continue
        for node in (node for node in structure.children if node.name in MEMBERS):
            row = MEMBERS[node.name]
            if node.name in ONLY_WITH and structure[ONLY_WITH[node.name]].text == "false":
                yield row.name, None, ours.get(row.name)
            else:
                yield row.name, *member_pair(row, node, ours.get(row.name))


def identity_pairs(theirs, ours):
    properties = theirs["VkPhysicalDeviceProperties"]
    for member, name in (("apiVersion", "api-version"), ("driverVersion", "driver-version")):
        number = int(re.search(r"\((\d+)\)", properties[member].text)[1])
        yield f"{name}-number", number, ours[f"{name}-number"]
    yield "api-version", properties["apiVersion"].text.split()[0], ours["api-version"]
    row = next(row for row in TABLE.rows if row.name == "physical-device-type")
    yield row.name, *member_pair(row, properties["deviceType"], ours[row.name])

    extensions = theirs["Device"].children
    revisions = sorted([node.name, int(node.text.split()[-1])] for node in extensions)
    yield "extension-revisions", revisions, ours["extension-revisions"]
    yield "extensions", [name for name, _ in revisions], ours["extensions"]


def memory_pairs(theirs, ours):
    for i, (heap, (size, flags)) in enumerate(
            zip(theirs["memoryHeaps"].children, ours["memory-heaps"], strict=True)):
        yield f"heap {i} size", heap["size"].number, size
        yield f"heap {i} flags", *flags_pair("GpuVkMemoryHeapFlags", heap["flags"], flags)
        if "budget" in heap:
            # The two are read at different moments, and vulkaninfo uses some memory itself.
            budget, mine = heap["budget"].number, ours["heap-budget"][i]
            yield f"heap {i} budget", budget, budget if abs(budget - mine) < size / 50 else mine
    types = [[kind["propertyFlags"].number, kind["heapIndex"].number]
             for kind in theirs["memoryTypes"].children]
    yield "memory-types", types, ours["memory-types"]


def queue_pairs(theirs, ours):
    for i, (family, (flags, count, bits, *step)) in enumerate(
            zip(theirs["VkQueueFamilyProperties"].children, ours["queue-families"], strict=True)):
        yield f"family {i} flags", *flags_pair("GpuVkQueueFlags", family["queueFlags"], flags)
        yield f"family {i} queues", family["queueCount"].number, count
        yield f"family {i} timestamp bits", family["timestampValidBits"].number, bits
        yield (f"family {i} granularity", family["minImageTransferGranularity"].text,
               "({},{},{})".format(*step))
        if "VkQueueFamilyVideoPropertiesKHR" in family:
            codecs = family["VkQueueFamilyVideoPropertiesKHR"]["videoCodecOperations"]
            yield f"family {i} codecs", *flags_pair("GpuVkVideoCodecs", codecs,
                                                    ours["queue-video-codec-operations"][i])


def compare(text, snapshot):
    """Returns the number of values compared, and a line for each that differs. A value that
    vulkaninfo prints in two structures is held against both, and counts once."""
    devices = [device for device in snapshot["devices"] if device["api"] == "vulkan"]
    compared, wrong = set(), []
    for theirs in parse(text):
        # Newer versions of vulkaninfo leave out a structure that was promoted.
        ids = next(structure for structure in theirs.children if "deviceUUID" in structure)
        identity = [theirs["VkPhysicalDeviceProperties"]["deviceName"].text, ids["deviceUUID"].text]
        [ours] = [device for device in devices if [device["name"], device["uuid"]] == identity]
        for pairs in (identity_pairs, member_pairs, memory_pairs, queue_pairs):
            for name, their_value, our_value in pairs(theirs, ours):
                compared.add((ours["id"], name))
                if their_value != our_value:
                    wrong.append(f"{ours['name']}: {name} is {their_value!r}, ours {our_value!r}")
    return len(compared), wrong
