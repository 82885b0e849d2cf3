"""Writes a program, in Python, GJS or Vala, that calls each function of the GIR.

The program tries each call with each of its arguments, ignores a GError, and prints the C name of
a function that succeeded. It does all that several times and collects garbage between, so that a
reference which is dropped once too often frees a live object.

The tables are in JavaScript, with typeof(TYPE) for a GType.
"""

import re
from xml.etree.ElementTree import parse

NS = {"": "http://www.gtk.org/introspection/core/1.0"}
C_NAME = "{http://www.gtk.org/introspection/c/1.0}identifier"
ROUNDS = 5

# A variable, its type and its value; or a statement. A method is called on each object of its type.
OBJECTS = [
    ("registry", "Registry", "Gpu.Registry.get_default()"),
    ("snapshot", "Registry", 'Gpu.Registry.new_from_snapshot("snapshot.json")'),
    ("cards", "CardList", "Gpu.CardList.get_default()"),
    ("card", "Card", "cards.list_cards()[0]"),
    ("cuda", "CudaDevice", 'registry.find("cuda:0")'),
    ("saved", "CudaDevice", 'snapshot.find("cuda:0")'),
    ("cl", "ClDevice", 'registry.find("cl:0")'),
    ("part", "ClDevice", "cl.partition_equally(1)[0]"),
    ("vk", "VkDevice", 'registry.find("vk:0")'),
    ("platform", "ClPlatform", "cl.get_platform()"),
    ("problem", "Problem", "registry.list_problems()[0]"),
    ("monitor", "Monitor", "Gpu.Monitor.new(card)"),
    "monitor.set_readings(Gpu.Readings.BASIC | Gpu.Readings.PROCESSES | Gpu.Readings.HEALTH)",
    ("history", "History", 'Gpu.History.new(monitor, ["fan"], 60)'),
    "monitor.sample()",
    ("process", "Process", "monitor.list_processes()[0]"),
    ("finding", "Finding", "monitor.list_findings()[0]"),
    ("report", "Report", "registry.check([card], 1)"),
    ("skip", "Skip", "GObject.Object.new(typeof(Gpu.Skip))"),
    ("event", "Event", "GObject.Object.new(typeof(Gpu.Event))"),
    ("info", "AttributeInfo", 'monitor.find_info("power")'),
    ("lookup", "Lookup", 'Gpu.Lookup.new(registry, "cuda:0", ["name", "power"])'),
    ("hold", "Hold", "Gpu.Hold.new(registry, 1, null, Gpu.HoldFlags.SHARE)"),
    "hold.release()",
    ("target", "GObject.Object", "Gio.MountOperation.new()"),
]

# By a parameter's C function and name, else its name, else its type. A tuple is tried in turn.
ARGUMENTS = {
    "gpu_cl_device_from_address.handle": "part.query_handle()",
    "gpu_cl_platform_from_address.handle": "platform.query_handle()",
    "gpu_cuda_device_from_handle.handle": "cuda.query_handle()",
    "gpu_save_text.filename": '"text"',
    "gpu_history_new.names": '["fan"]',
    "cards": "[card]",
    "counts": "[1, 1]",
    "end": "history.get_now()",
    "extension": '"cl_khr_fp64"',
    "fields": '["power", "processes"]',
    "filename": ('"snapshot.json"', '"no/such.json"'),
    "key": ('"cuda:0"', '"0000:00:06.0"', '"nonsense"'),
    "monitors": "[monitor, Gpu.Monitor.new(card)]",
    "name": ('"name"', '"api"', '"power"', '"fan"', '"extensions"', '"max-work-item-sizes"',
             '"platform"', '"processes"', '"nonsense"'),
    "names": '["name", "power"]',
    "property": ('"username"', '"choice"'),
    "requirements": '["memory-free>=1MiB"]',
    "signal_number": "0",
    "text": '"text"',
    "Api": "Gpu.Api.CUDA",
    "ClAffinityDomain": "Gpu.ClAffinityDomain.NUMA",
    "DeviceType": "Gpu.DeviceType.ALL",
    "GType": "typeof(Gpu.Api)",
    "HoldFlags": "Gpu.HoldFlags.SHARE",
    "InterruptFunc": "go_on",
    "Readings": "Gpu.Readings.BASIC | Gpu.Readings.PROCESSES",
    "gboolean": ("true", "false"),
    "gdouble": "1", "gint64": "1", "guint": "1", "guint64": "1", "guintptr": "0",
}


def type_of(node):
    """The name of a parameter's or result's type. A C array has none."""
    return next(child for child in node if child.tag.endswith(("}type", "}array"))).get("name")


def item_type_of(node):
    return type_of(node.find("array", NS))


class Function:
    def __init__(self, node, owner):
        self.node, self.owner, self.c_name = node, owner, node.get(C_NAME)
        self.name = node.get("shadows", node.get("name"))
        self.is_method = node.tag.endswith("}method")
        self.is_async = self.name.endswith("_async")
        self.result = node.find("return-value", NS)

        # A binding supplies the lengths, and what goes with a callback.
        listed = node.findall("parameters/parameter", NS)
        hidden = {int(index) for child in node.iter() for key, index in child.items()
                  if key == "length" or key in ("closure", "destroy") and child.get("scope")}
        shown = [parameter for i, parameter in enumerate(listed) if i not in hidden
                 and type_of(parameter) != "Gio.AsyncReadyCallback"]
        self.outputs = [parameter for parameter in shown if parameter.get("direction") == "out"]
        self.parameters = shown


class Library:
    def __init__(self, gir):
        self.tops = {top.get("name"): top for top in parse(gir).iterfind("namespace/*", NS)}
        self.functions = [
            Function(node, None if node is top else name)
            for name, top in self.tops.items() for node in (top, *top)
            if node.tag.endswith(("}function", "}method", "}constructor"))
            and not node.get("shadowed-by")]

    def is_a(self, kind, wanted):
        if kind == wanted or kind not in self.tops:
            return kind == wanted
        top = self.tops[kind]
        above = [top.get("parent"), *(node.get("name") for node in top.findall("implements", NS))]
        return wanted != "GObject.Object" and any(self.is_a(other, wanted) for other in above)

    def objects_of(self, wanted):
        return tuple(row[0] for row in OBJECTS if type(row) is tuple and self.is_a(row[1], wanted))

    def choose(self, function, parameter):
        name, kind = parameter.get("name"), type_of(parameter)
        for key in (f"{function.c_name}.{name}", name, kind):
            if key in ARGUMENTS:
                return ARGUMENTS[key]
        if chosen := self.objects_of(kind) or parameter.get("nullable") and "null":
            return chosen
        raise LookupError(f"{function.c_name}() needs “{name}”: add it to ARGUMENTS in {__file__}")

    def receivers(self, function):
        if found := self.objects_of(function.owner):
            return found
        raise LookupError(f"{function.c_name}() needs an object: add it to OBJECTS in {__file__}")


class Language:
    """A subclass has the templates of a language, and the rules that turn JavaScript into it."""

    def __init__(self, library):
        self.library = library

    def translate(self, code):
        for pattern, replacement in self.RULES:
            code = re.sub(pattern, replacement, code)
        return code

    def name_type(self, kind):
        return kind

    def pass_outputs(self, function):
        """Returns the declarations, and the argument for each output that takes one."""
        return "", {}

    def call(self, function, callee, arguments):
        if function.is_async:
            arguments = [callee.rpartition(".")[0], f'"{function.name[:-6]}"', *arguments]
            callee = "finish"
        return f"use({callee}({', '.join(arguments)}))"

    def write_function(self, function):
        loops, arguments = [], []

        def one_of(values, kind):
            if type(values) is not tuple:
                return values
            loops.append((f"each{len(loops)}", self.name_type(kind), ", ".join(values)))
            return loops[-1][0]

        owner = (one_of(self.library.receivers(function), function.owner) if function.is_method
                 else ".".join(filter(None, ("Gpu", function.owner))))
        declarations, outputs = self.pass_outputs(function)
        for parameter in function.parameters:
            if parameter not in function.outputs:
                arguments.append(one_of(self.library.choose(function, parameter),
                                        type_of(parameter)))
            elif parameter in outputs:
                arguments.append(outputs[parameter])

        code = self.ATTEMPT.format(
            call=declarations + self.call(function, f"{owner}.{function.name}", arguments),
            name=function.c_name)
        for variable, kind, values in reversed(loops):
            code = self.LOOP.format(variable=variable, type=kind, values=values,
                                    body=code.replace("\n", "\n    "))
        return code

    def write(self):
        lines = [self.DEFINE.format(variable=row[0], type=self.name_type(row[1]), value=row[2])
                 if type(row) is tuple else f"{row};" for row in OBJECTS]
        # The asynchronous form calls its finish, and a pop has to follow its push.
        for function in sorted(self.library.functions, key=lambda f: f.name.endswith("_pop")):
            if not function.name.endswith("_finish"):
                lines.append(self.write_function(function))
        body = self.translate("\n".join(lines)).replace("\n", "\n    ")
        return self.PROGRAM.replace("BODY", body).replace("ROUNDS", str(ROUNDS))


class Python(Language):
    RULES = [(r"\bnull\b", "None"), (r"\btrue\b", "True"), (r"\bfalse\b", "False"),
             (r"typeof\((.*?)\)", r"\1"), (r"GObject\.Object\.new", "GObject.new")]
    DEFINE = "{variable} = {value}"
    LOOP = "for {variable} in [{values}]:\n    {body}"
    ATTEMPT = 'with suppress(GLib.Error):\n    {call}\n    print("{name}")'
    PROGRAM = """
import gc
from contextlib import suppress
from gi.repository import Gio, GLib, GObject, Gpu

use = repr

def go_on():
    return False

def finish(owner, name, *arguments):
    results = []
    getattr(owner, name + "_async")(*arguments, lambda _, result: results.append(result))
    while not results:
        GLib.MainContext.default().iteration(True)
    return getattr(owner, name + "_finish")(results[0])

def call_all():
    BODY

for _ in range(ROUNDS):
    call_all()
    gc.collect()
"""


class Gjs(Language):
    RULES = [(r"typeof\((.*?)\)", r"\1.$gtype")]
    DEFINE = "const {variable} = {value};"
    LOOP = "for (const {variable} of [{values}])\n    {body}"
    ATTEMPT = ('try {{ {call}; print("{name}"); }} '
               "catch (error) {{ if (!(error instanceof GLib.Error)) throw error; }}")
    PROGRAM = """
const {Gio, GLib, GObject, Gpu} = imports.gi;
const use = String, go_on = () => false;

function finish(owner, name, ...values) {
    let result;
    owner[`${name}_async`](...values, (_, given) => (result = given));
    while (!result)
        GLib.MainContext.default().iteration(true);
    return owner[`${name}_finish`](result);
}

function callAll() {
    BODY
}

for (let i = 0; i < ROUNDS; i++) {
    callAll();
    imports.system.gc();
}
"""


class Vala(Language):
    RULES = [(r"\bGObject\.Object\.new\b", "Object.@new"), (r"\b(Gio|GObject)\.", "GLib."),
             (r"(\w+\.\w+)\.new\(", r"new \1("), (r"(\w+\.\w+)\.new_", r"new \1."),
             (r"(?<=[ (])\[(.*?)\]", r"{\1}"), (r"Gpu\.error_quark", "Gpu.Error.quark")]
    DEFINE = "var {variable} = ({type}) {value};"
    LOOP = "foreach (var {variable} in new {type}[] {{{values}}})\n    {body}"
    ATTEMPT = 'try {{ {call}; print("{name}\\n"); }} catch (Error error) {{}}'
    PROGRAM = """
bool go_on() {
    return false;
}

async void call_all() throws Error {
    BODY
}

void main() {
    for (int i = 0; i < ROUNDS; i++) {
        bool done = false;
        call_all.begin((_, result) => { call_all.end(result); done = true; });
        while (!done)
            MainContext.default().iteration(true);
    }
}
"""

    def name_type(self, kind):
        if kind in self.library.tops:
            return f"Gpu.{kind}"
        return {"utf8": "string", "filename": "string", "gboolean": "bool"}.get(
            kind, kind.removeprefix("g"))

    def pass_outputs(self, function):
        if type_of(function.result) == "none" and function.outputs:
            return "", {}  # Vala makes it the result
        types = {output: f"GenericArray<unowned {self.name_type(item_type_of(output))}>"
                 if type_of(output) == "GLib.PtrArray" else self.name_type(type_of(output))
                 for output in function.outputs}
        return ("".join(f"{kind} {output.get('name')}; " for output, kind in types.items()),
                {output: f"out {output.get('name')}" for output in types})

    def call(self, function, callee, arguments):
        if not function.is_method and function.owner in map(type_of, function.parameters[:1]):
            # Vala makes a method of an enumeration's function.
            callee, arguments = f"{arguments[0]}.{function.name}", arguments[1:]
        code = "yield " * function.is_async + f"{callee}({', '.join(arguments)})"
        result = function.result
        if function.is_async:
            [result] = [other.result for other in self.library.functions
                        if other.c_name == function.c_name.replace("_async", "_finish")]

        if type_of(result) == "GLib.PtrArray" and self.library.objects_of(item_type_of(result)) \
                and item_type_of(result) != "AttributeInfo":
            return (f"GenericArray<Gpu.{item_type_of(result)}> result = {code}; "
                    "if (result.length > 0) result.add(result[0])")
        return code if type_of(result) == "none" else f"var result = {code}"
