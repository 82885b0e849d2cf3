"""Makes gpudev read like Python: attributes, None for what is missing, tuples for lists."""

import contextlib
import ctypes
import functools
import itertools
import operator
import time
import weakref
from typing import Any, Callable, Iterable, Iterator, Optional

import gi
from gi.module import get_introspection_module
from gi.repository import GLib, GObject

# There is one version, so a program need not ask for it to be spared PyGObject's warning.
gi.require_version("Gpu", "1.0")
Gpu = get_introspection_module("Gpu")

__all__ = ["Reading", "ProcessReading", "ProblemReading"]

_LIBRARY = "libgpudev-1.0.so.0"


def _explain_load_failure(error: Any) -> str:
    """GObject introspection keeps the loader's reason to itself, so this asks the loader again."""
    try:
        ctypes.CDLL(_LIBRARY)
    except OSError as cause:
        return (f"gpudev's typelib was found, but its library could not be loaded: {cause}. "
                f"Install {_LIBRARY}, or add its folder to LD_LIBRARY_PATH")
    return f"{_LIBRARY} does not belong to gpudev {Gpu.VERSION}'s typelib: {error.message}"


def _check_library() -> None:
    """Calls a function that every release has, and one that only this has. Without the right
    library, making the classes below would fail with a TypeError that says nothing of it."""
    try:
        Gpu.error_quark()
        Gpu.get_major_version()
    except GLib.Error as error:
        raise ImportError(_explain_load_failure(error), name="gi.repository.Gpu") from None


_check_library()

# PyGObject makes a class when it is first used, and another thread can meet it half made.
_everything = [getattr(Gpu, name) for name in dir(Gpu) if name[0].isupper()]
_classes: list[Any] = [found for found in _everything if isinstance(found, type)
                       and issubclass(found, Gpu.Attributes) and found is not Gpu.Attributes]

_get_property = GObject.Object.get_property
_WRITABLE, _CONSTRUCT_ONLY = GObject.ParamFlags.WRITABLE, GObject.ParamFlags.CONSTRUCT_ONLY
_Variant = GLib.Variant
_find_info = Gpu.Attributes.find_info
_lookup = Gpu.Attributes.lookup
_list_values = Gpu.Attributes.list_values
_query = Gpu.Attributes.query
_get_card = Gpu.Device.get_card
_get_parent = Gpu.ClDevice.get_parent_device

# Each property's name, and that name in Python.
_python_names: dict[str, str] = {}
# Each type of flags, and all of its members together.
_all_flags: dict[type, int] = {}

_NUMBER_TYPES = ("gboolean", "gint", "guint", "guint64", "gdouble")
_SCALARS = frozenset((bool, int, float, str))
_VARIANT_GETTERS = {"b": _Variant.get_boolean, "d": _Variant.get_double, "s": _Variant.get_string,
                    "t": _Variant.get_uint64, "u": _Variant.get_uint32}


def _unpack(array: Any) -> tuple[Any, ...]:
    """Unpacks an array of scalars or of tuples of them, several times as fast as unpack() does."""
    signature, child = array.get_type_string(), _Variant.get_child_value
    getters = [_VARIANT_GETTERS[letter] for letter in signature[1:].strip("()")]
    items = [child(array, i) for i in range(array.n_children())]
    if "(" not in signature:
        return tuple(map(getters[0], items))
    return tuple(tuple(get(child(item, i)) for i, get in enumerate(getters)) for item in items)


def _to_python(value: Any) -> Any:
    kind = type(value)
    return _unpack(value) if kind is _Variant else tuple(value) if kind is list else value


def _may_store(obj: Any) -> bool:
    """Storing on a wrapper makes it a toggle reference. Before GLib 2.80 that can deadlock with a
    weak reference in another thread, so it is done only where gpudev holds the object strongly."""
    if isinstance(obj, Gpu.ClDevice):
        return _get_parent(obj) is None
    return isinstance(obj, (Gpu.Device, Gpu.ClPlatform, Gpu.Card))


class _Attribute:
    """Reads a property. A value that never changes then goes into the wrapper's own dictionary,
    where that is allowed. Python looks there first, because this has no __set__."""

    def __init__(self, name: str, pspec: Any) -> None:
        self.name = name
        self.dashed = pspec.name
        self.pspec = pspec
        self.__doc__ = pspec.blurb
        self.is_changing_number = self.is_changing_enum = False

    def __get__(self, obj: Any, owner: Optional[type] = None) -> Any:
        if obj is None:
            return self
        if self.is_changing_number:
            # The property is the quickest call, but a missing value is NaN there, or else 0.
            value = _get_property(obj, self.dashed)
            if type(value) is float:
                return value if value == value else None
            return value or _lookup(obj, self.dashed)
        if self.is_changing_enum:
            return _lookup(obj, self.dashed)

        info = _find_info(obj, self.dashed)
        if info is None:
            return _get_property(obj, self.dashed)

        value = _to_python(_lookup(obj, self.dashed))
        if info.get_changes():
            # These take a short way from now on.
            kind = self.pspec.value_type
            self.is_changing_number = kind.name in _NUMBER_TYPES
            self.is_changing_enum = kind.fundamental.name in ("GEnum", "GFlags")
        elif _may_store(obj):
            obj.__dict__[self.name] = value
        return value


def _list_fields(monitor: Any, names: Optional[Iterable[str]]) -> list[str]:
    fields = [names] if isinstance(names, str) else list(names or ())
    for name in fields:
        if name != "findings" and _find_info(monitor, name) is None:
            raise ValueError(f"a monitor has no attribute {name!r}")
    return fields


def _check_value(obj: Any, pspec: Any, value: Any) -> Any:
    """Returns the value to set. It raises where GLib would only warn."""
    kind = pspec.value_type
    if hasattr(pspec, "minimum") and not pspec.minimum <= value <= pspec.maximum:
        raise ValueError(f"{pspec.name} takes {pspec.minimum:g} to {pspec.maximum:g}, "
                         f"not {value!r}")
    if kind.is_a(GObject.TYPE_FLAGS):
        if type(value) not in (int, kind.pytype):
            raise TypeError(f"{pspec.name} takes Gpu.{kind.pytype.__name__}, not {value!r}")
        if int(value) & ~_all_flags[kind.pytype]:
            raise ValueError(f"{pspec.name} has no such flags as {int(value):#x}")
    return _list_fields(obj, value) if kind == GObject.TYPE_STRV else value


def _setattr(self: Any, name: str, value: Any) -> None:
    attribute = getattr(type(self), name, None)
    if not isinstance(attribute, _Attribute):
        GObject.Object.__setattr__(self, name, value)
    elif attribute.pspec.flags & (_WRITABLE | _CONSTRUCT_ONLY) == _WRITABLE:
        self.set_property(attribute.dashed, _check_value(self, attribute.pspec, value))
    else:
        raise AttributeError(f"{type(self).__name__}.{name} is read-only")


_Values = dict[str, Any]


def _read_values(obj: Any, changing: bool) -> tuple[_Values, _Values]:
    """Returns the values that can change, or else the others: the plain data, and the objects."""
    plain, objects = {}, {}
    values, names = _list_values(obj, changing)
    for name, value in zip(names, values):
        if type(value) in _SCALARS:
            plain[_python_names[name]] = value
        elif isinstance(value, int):
            plain[_python_names[name]] = int(value)
        elif isinstance(value, GObject.Object):
            objects[_python_names[name]] = value
        else:
            plain[_python_names[name]] = _to_python(value)
    return plain, objects


def _as_dict(self: Any) -> _Values:
    """Returns the attributes that have a value, by their Python names, as plain data. Enumerations
    and flags are their numbers, and another object is its own dictionary."""
    constants = self._gpu_constants
    if constants is None:
        constants = _read_values(self, changing=False)
        if _may_store(self):
            self.__dict__["_gpu_constants"] = constants

    changing = _read_values(self, changing=True)
    values = {**constants[0], **changing[0]}
    for name, inner in (*constants[1].items(), *changing[1].items()):
        if name == "processes":
            values[name] = tuple(map(_as_dict, self.list_processes()))
        else:
            values[name] = _as_dict(inner)
    return values


def _device_as_dict(self: Any) -> _Values:
    """Returns the attributes that have a value as plain data, and the id of the device's card."""
    values, card = _as_dict(self), _get_card(self)
    if card is not None:
        values["card"] = card.id
    return values


def _repr(self: Any) -> str:
    shown = [f" {name}={getattr(value, 'value_nick', value)!r}"
             for name in ("pid", "name", "state", "code", "source", "id")
             if (value := getattr(self, name, None)) is not None]
    return f"<Gpu.{type(self).__name__}{''.join(shown)}>"


def _query_value(self: Any, name: str) -> Any:
    """Returns an attribute's value, or raises GLib.Error with the reason that it is missing."""
    return _to_python(_query(self, name)[1])


def _bind_value(self: Any, name: str, target: Any, property: str, fallback: Any = None) -> Any:
    """Makes the target's property follow the attribute. While that is missing it is the fallback,
    or else its own default."""
    if type(fallback) is int:
        # PyGObject would make it a C int, which is too small for a size in bytes.
        kind = GObject.TYPE_INT64 if fallback < 0 else GObject.TYPE_UINT64
        fallback = GObject.Value(kind, fallback)
    return Gpu.Attributes.bind(self, name, target, property, fallback)


def _bind_text(self: Any, name: str, target: Any, property: str,
               fallback: Optional[str] = None) -> Any:
    """Like bind(), with the attribute's text for people."""
    return Gpu.Attributes.bind_format(self, name, target, property, fallback)


def _label(self: Any) -> str:
    """The value's text for people, such as "Thermal Slowdown"."""
    return Gpu.enum_to_label(type(self), self)


def _invert(self: Any) -> Any:
    """The type's other flags. An older PyGObject gives a negative int, which no call takes."""
    return type(self)(_all_flags[type(self)] & ~int(self))


def _mend_flags(kind: Any) -> None:
    _all_flags[kind] = 0
    for name, member in list(vars(kind).items()):
        if isinstance(member, kind):
            # PyGObject 3.42 extends bit 31 as a sign, and then can't compute with the member.
            bits = int(member) & 0xFFFFFFFF
            if bits != int(member):
                setattr(kind, name, kind(bits))
            _all_flags[kind] |= bits
    kind.__invert__ = _invert


for _class in _classes:
    for _pspec in GObject.list_properties(_class):
        _name = _pspec.name.replace("-", "_")
        _python_names[_pspec.name] = _name
        setattr(_class, _name, _Attribute(_name, _pspec))
    _class.__setattr__ = _setattr
    _class.__repr__ = _repr
    _class.as_dict = _device_as_dict if issubclass(_class, Gpu.Device) else _as_dict
    _class.query = _query_value
    _class.bind = _bind_value
    _class.bind_format = _bind_text
    _class._gpu_constants = None

for _class in _everything:
    if isinstance(_class, type) and issubclass(_class, int) and _class is not Gpu.Error:
        _class.label = property(_label)  # type: ignore[attr-defined]
    if isinstance(_class, type) and issubclass(_class, GObject.GFlags):
        _mend_flags(_class)


# A sub-device that has a wrapper is found here, so that looking it up never goes through GLib's
# weak reference, even after the program has set an attribute of its own on it.
_sub_devices: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()

_cl_from_handle = Gpu.ClDevice.from_handle
_cl_query_handle = Gpu.ClDevice.query_handle


def _remember(device: Any) -> Any:
    if device is not None and _get_parent(device) is not None:
        _sub_devices[_cl_query_handle(device)] = device
    return device


def _cl_device_from_handle(handle: int) -> Any:
    return _sub_devices.get(handle) or _remember(_cl_from_handle(handle))


def _remembering(partition: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
    @functools.wraps(partition, updated=())
    def wrapper(*args: Any, **keywords: Any) -> list[Any]:
        return [_remember(device) for device in partition(*args, **keywords)]
    return wrapper


def _taking_objects(from_handle: Callable[[int], Any]) -> Any:
    def wrapper(handle: Any) -> Any:
        """Returns the one instance for a handle: an integer, a pyopencl object or a CUdevice."""
        return from_handle(int(getattr(handle, "int_ptr", handle)))
    return staticmethod(wrapper)


Gpu.ClDevice.from_handle = _taking_objects(_cl_device_from_handle)
Gpu.ClPlatform.from_handle = _taking_objects(Gpu.ClPlatform.from_handle)
Gpu.CudaDevice.from_handle = _taking_objects(Gpu.CudaDevice.from_handle)
for _name in ("partition_equally", "partition_by_counts", "partition_by_affinity"):
    setattr(Gpu.ClDevice, _name, _remembering(getattr(Gpu.ClDevice, _name)))


def _run_signal_handlers(raised: list[BaseException]) -> Iterator[bool]:
    """The library resumes this while it waits, and Python then runs its signal handlers. In a
    function they could raise before the first statement, where PyGObject would swallow that."""
    while True:
        try:
            while True:
                yield bool(raised)
        except GeneratorExit:
            return
        except BaseException as exception:
            raised.append(exception)


# PyGObject 3.42 leaks each callback that it makes, so one that ctypes makes serves every call.
_InterruptFunc = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.py_object)
_resume = _InterruptFunc(next)
_push_interrupt = ctypes.PYFUNCTYPE(None, _InterruptFunc, ctypes.py_object, ctypes.c_void_p)(
    ("gpu_interrupt_push", ctypes.PyDLL(_LIBRARY)))
_pop_interrupt = Gpu.interrupt_pop


def _interruptible(call: Callable[..., Any]) -> Callable[..., Any]:
    """Lets Ctrl-C, or whatever a signal handler raises, end a call that waits for the probe."""
    @functools.wraps(call, updated=())
    def wrapper(*args: Any, **keywords: Any) -> Any:
        raised: list[BaseException] = []
        handlers = _run_signal_handlers(raised)
        next(handlers)
        if raised:
            raise raised[0]

        try:
            _push_interrupt(_resume, handlers, None)
            return call(*args, **keywords)
        finally:
            _pop_interrupt()
            if raised:
                raise raised[0] from None
    return wrapper


def _let_interrupt(kind: Any, name: str) -> None:
    call = getattr(kind, name)
    is_method = call.is_method()
    setattr(kind, name, _interruptible(call) if is_method else staticmethod(_interruptible(call)))


# A call that has an asynchronous form waits, and so do a few others.
for _class in _everything:
    for _name in list(getattr(_class, "__dict__", ())):
        if f"{_name}_async" in vars(_class):
            _let_interrupt(_class, _name)
_let_interrupt(Gpu.Monitor, "sample_all")
_let_interrupt(Gpu.Lookup, "new")
_let_interrupt(Gpu.Lookup, "sample")
_let_interrupt(Gpu.Registry, "get_default")
_let_interrupt(Gpu.Registry, "pick")
_let_interrupt(Gpu.Registry, "pick_full")
_let_interrupt(Gpu.Hold, "new")

# A device that can't keep a handle is found from one by a scan.
for _class in _classes:
    if hasattr(_class, "from_handle") and not hasattr(_class, "query_handle"):
        _class.from_handle = staticmethod(_interruptible(_class.from_handle))

_scan = Gpu.Registry.scan
_check = Gpu.Registry.check
_pick = Gpu.Registry.pick
_list_devices = Gpu.Registry.list_devices


def _scan_all(self: Any, apis: Any = Gpu.Api.ALL) -> None:
    """Asks the drivers again."""
    _scan(self, apis)


def _check_all(self: Any, cards: Optional[Iterable[Any]] = None, expected: int = 0) -> Any:
    """Tells whether the cards, or all, are fit for work."""
    return _check(self, list(cards or ()), expected)


def _list_all(self: Any, apis: Any = Gpu.Api.ALL, types: Any = Gpu.DeviceType.ALL) -> Any:
    """Lists the devices that have one of the APIs and one of the types."""
    return _list_devices(self, apis, types)


def _list_requirements(requirements: Optional[Iterable[str]]) -> list[str]:
    return [requirements] if isinstance(requirements, str) else list(requirements or ())


def _pick_some(self: Any, n: int = 1, requirements: Optional[Iterable[str]] = None) -> Any:
    """Picks CUDA devices that meet the requirements, such as ["memory-free>=40GiB"]."""
    return _pick(self, n, _list_requirements(requirements))


def _hold(self: Any, n: int = 1, requirements: Optional[Iterable[str]] = None, *,
          wait: bool = False, share: bool = False) -> Any:
    """Picks free CUDA devices and holds them, for a `with` block."""
    flags = (Gpu.HoldFlags.WAIT if wait else 0) | (Gpu.HoldFlags.SHARE if share else 0)
    return Gpu.Hold.new(self, n, _list_requirements(requirements), Gpu.HoldFlags(flags))


Gpu.Hold.__enter__ = lambda self: self
Gpu.Hold.__exit__ = lambda self, *exception: self.release()
Gpu.Registry.hold = _hold
Gpu.Registry.pick = _pick_some
Gpu.Registry.check = _check_all
Gpu.Registry.scan = _scan_all
Gpu.Registry.list_devices = _list_all


def _query_lookup(self: Any, name: str) -> Any:
    """Returns the value from whichever object has it, or raises GLib.Error with the reason."""
    return self.find(name).query(name)


Gpu.Lookup.query = _query_lookup


def _to_python_name(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter
                   for letter in name.replace("-", "_"))


@functools.cache
def _list_attributes(source: Any) -> frozenset[str]:
    """The names of a class's attributes. Its other properties, such as settings, are none."""
    return frozenset(_python_names[info.get_name()] for info in source().list())


class _Kept:
    """A copy of an object's attributes, which later readings leave alone and which pickles."""

    _source: Any  # the class that is copied

    def __init__(self, obj: Any, last: Optional["_Kept"] = None, **others: Any) -> None:
        values = {**_read_values(obj, changing=False)[0], **_read_values(obj, changing=True)[0]}
        values.update((name, value) for name, value in others.items() if value is not None)

        # Formatting is most of a reading's cost, and few values differ from the last copy's.
        known, texts = (last._values, last._texts) if last else ({}, {})
        self.__dict__.update(_values=values, _texts={
            name: texts[name] if known.get(name) == value else obj.format(name)
            for name, value in values.items()})

    def __getattr__(self, name: str) -> Any:
        if name not in _list_attributes(self._source):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

        value, kind = self._values.get(name), getattr(self._source, name).pspec.value_type.pytype
        if type(value) is int and kind is not None:
            # A driver can give a number that the enumeration has no member for.
            with contextlib.suppress(ValueError):
                return kind(value)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__}.{name} is read-only")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._values]

    __repr__ = _repr

    def has(self, name: str) -> bool:
        """Whether the attribute had a value."""
        return _to_python_name(name) in self._values

    def format(self, name: str) -> Optional[str]:
        """The value with its unit, for people, or None if it was missing."""
        return self._texts.get(_to_python_name(name))

    def as_dict(self) -> _Values:
        """Returns the attributes that had a value, as plain data."""
        return {name: value.as_dict() if isinstance(value, _Kept) else value
                for name, value in self._values.items()}


class ProcessReading(_Kept):
    """A process's attributes at one reading."""
    _source = Gpu.Process


class ProblemReading(_Kept):
    """A problem's attributes at one reading."""
    _source = Gpu.Problem


class Reading(_Kept):
    """A monitor's attributes at one reading."""
    _source = Gpu.Monitor

    def __init__(self, monitor: Any, last: Optional["Reading"] = None) -> None:
        problem = monitor.problem
        super().__init__(monitor, last, time=time.time(),
                         problem=problem and ProblemReading(problem),
                         processes=tuple(map(ProcessReading, monitor.list_processes())))

    @property
    def time(self) -> float:
        """When the reading arrived, as time.time() counts."""
        return self._values["time"]

    def as_dict(self) -> _Values:
        """Returns the time and the attributes that had a value, as plain data."""
        return {**super().as_dict(), "processes": tuple(kept.as_dict() for kept in self.processes)}


# Unpickling then imports them the way that a program does.
for _class in (Reading, ProcessReading, ProblemReading):
    _class.__module__ = "gi.repository.Gpu"


def _read(self: Any) -> Reading:
    """Samples the card, and returns a reading that can be kept."""
    self.sample()
    return Reading(self)


def _read_steadily(monitor: Any, interval: float) -> Iterator[Reading]:
    # The clock starts after the first reading, which may have had to start the driver.
    reading = _read(monitor)
    due = time.monotonic()
    while True:
        yield reading

        # After a stall the beat starts afresh, since catching up would bunch the readings.
        now = time.monotonic()
        due = max(due + interval, now)
        time.sleep(due - now)
        monitor.sample()
        reading = Reading(monitor, reading)


def _watch(self: Any, interval: Optional[float] = None,
           count: Optional[int] = None) -> Iterator[Reading]:
    """Yields a reading at once and then at each interval, with no main loop. By default that is
    the monitor's own interval, and there is no end."""
    interval = self.interval if interval is None else interval
    if not 0 <= interval <= 86400:
        raise ValueError(f"interval takes seconds from 0 to 86400, not {interval!r}")
    if count is not None and operator.index(count) < 0:
        raise ValueError(f"count takes 0 or more, not {count!r}")
    return itertools.islice(_read_steadily(self, interval), count)


def _enter(self: Any) -> Any:
    return self


def _exit(self: Any, *exception: Any) -> None:
    self.stop()


Gpu.Monitor.read = _read
Gpu.Monitor.watch = _watch
Gpu.Monitor.__enter__ = _enter
Gpu.Monitor.__exit__ = _exit
