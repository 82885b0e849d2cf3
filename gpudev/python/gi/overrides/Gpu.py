"""Makes gpudev read like Python: attributes, None for what is missing, tuples for lists."""

import functools
import weakref
from typing import Any, Callable, Iterable, Iterator, Optional

import gi
from gi.module import get_introspection_module
from gi.repository import GLib, GObject

# There is one version, so a program need not ask for it to be spared PyGObject's warning.
gi.require_version("Gpu", "1.0")
Gpu = get_introspection_module("Gpu")

__all__: list[str] = []

# PyGObject makes a class when it is first used, and another thread can meet it half made.
_everything = [getattr(Gpu, name) for name in dir(Gpu) if name[0].isupper()]
_classes: list[Any] = [found for found in _everything if isinstance(found, type)
                       and issubclass(found, Gpu.Attributes) and found is not Gpu.Attributes]

_get_property = GObject.Object.get_property
_Variant = GLib.Variant
_has = Gpu.Attributes.has
_query = Gpu.Attributes.query
_get_parent = Gpu.ClDevice.get_parent_device

_layouts: dict[type, dict[str, bool]] = {}


def _layout(obj: Any) -> dict[str, bool]:
    """Maps each attribute of the object's class to whether it can change."""
    if type(obj) not in _layouts:
        _layouts[type(obj)] = {info.get_name().replace("-", "_"): info.get_changes()
                               for info in Gpu.Attributes.list(obj)}
    return _layouts[type(obj)]


def _to_python(value: Any) -> Any:
    kind = type(value)
    return tuple(value.unpack()) if kind is _Variant else tuple(value) if kind is list else value


def _read(obj: Any, name: str) -> Any:
    # Only a property's default, which is NaN or else false, can stand for a missing value.
    value = _to_python(_get_property(obj, name))
    return value if value == value and (value or _has(obj, name)) else None


def _may_store(obj: Any) -> bool:
    """Storing on a wrapper makes it a toggle reference. Before GLib 2.80 that can deadlock with a
    weak reference in another thread, so it is done only where gpudev holds the object strongly."""
    if isinstance(obj, Gpu.ClDevice):
        return _get_parent(obj) is None
    return isinstance(obj, (Gpu.Device, Gpu.ClPlatform, Gpu.Card))


class _Attribute:
    """Reads a property. A value that never changes then goes into the wrapper's own dictionary,
    where that is allowed. Python looks there first, because this has no __set__."""

    def __init__(self, name: str, dashed: str, description: Optional[str]) -> None:
        self.name = name
        self.dashed = dashed
        self.__doc__ = description
        self.live = False

    def __get__(self, obj: Any, owner: Optional[type] = None) -> Any:
        if obj is None:
            return self
        if self.live:
            return _read(obj, self.dashed)

        changes = _layout(obj).get(self.name)
        if changes is None:
            return _get_property(obj, self.dashed)

        value = _read(obj, self.dashed)
        if changes:
            # This takes the short way from now on.
            self.live = True
        elif _may_store(obj):
            obj.__dict__[self.name] = value
        return value


def _setattr(self: Any, name: str, value: Any) -> None:
    attribute = getattr(type(self), name, None)
    if not isinstance(attribute, _Attribute):
        GObject.Object.__setattr__(self, name, value)
    elif name == "interval":
        if not 0.001 <= value <= 86400:
            raise ValueError(f"interval takes seconds from 0.001 to 86400, not {value!r}")
        self.set_interval(value)
    elif name == "readings":
        self.set_readings(value)
    else:
        raise AttributeError(f"{type(self).__name__}.{name} is read-only")


def _read_constants(obj: Any) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """Returns the values that never change, with places kept for those that can, and both
    spellings of the names of those."""
    values: dict[str, Any] = {}
    changing = []
    for name, changes in _layout(obj).items():
        dashed = name.replace("_", "-")
        if changes:
            values[name] = None
            changing.append((name, dashed))
        elif (value := _read(obj, dashed)) is not None:
            values[name] = value
    return values, changing


def _as_dict(self: Any) -> dict[str, Any]:
    """Returns the attributes that have a value, by their Python names."""
    known = self._gpu_constants
    if known is None:
        known = _read_constants(self)
        if _may_store(self):
            self.__dict__["_gpu_constants"] = known

    values = known[0].copy()
    for name, dashed in known[1]:
        values[name] = _read(self, dashed)
        if values[name] is None:
            del values[name]
    return values


def _repr(self: Any) -> str:
    names = [name for name in ("pid", "name", "state", "code", "source", "id")
             if name in _layout(self)]
    shown = [f" {name}={getattr(value, 'value_nick', value)!r}"
             for name in names if (value := getattr(self, name)) is not None]
    return f"<Gpu.{type(self).__name__}{''.join(shown)}>"


def _query_value(self: Any, name: str) -> Any:
    """Returns an attribute's value, or raises GLib.Error with the reason that it is missing."""
    return _to_python(_query(self, name)[1])


for _class in _classes:
    for _pspec in GObject.list_properties(_class):
        _name = _pspec.name.replace("-", "_")
        setattr(_class, _name, _Attribute(_name, _pspec.name, _pspec.blurb))
    _class.__setattr__ = _setattr
    _class.__repr__ = _repr
    _class.as_dict = _as_dict
    _class.query = _query_value
    _class._gpu_constants = None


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


_push_interrupt, _pop_interrupt = Gpu.interrupt_push, Gpu.interrupt_pop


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
            _push_interrupt(handlers.__next__)
            return call(*args, **keywords)
        finally:
            _pop_interrupt()
            if raised:
                raise raised[0] from None
    return wrapper


Gpu.Device.refresh = _interruptible(Gpu.Device.refresh)
Gpu.Device.query_free_memory = _interruptible(Gpu.Device.query_free_memory)
Gpu.CardList.scan = _interruptible(Gpu.CardList.scan)
Gpu.Monitor.sample = _interruptible(Gpu.Monitor.sample)
Gpu.Registry.get_default = staticmethod(_interruptible(Gpu.Registry.get_default))

# A device that can't keep a handle is found from one by a scan.
for _class in _classes:
    if hasattr(_class, "from_handle") and not hasattr(_class, "query_handle"):
        _class.from_handle = staticmethod(_interruptible(_class.from_handle))

_scan = _interruptible(Gpu.Registry.scan)
_pick = _interruptible(Gpu.Registry.pick)
_list_devices = Gpu.Registry.list_devices


def _scan_all(self: Any, apis: Any = Gpu.Api.ALL) -> None:
    """Asks the drivers again."""
    _scan(self, apis)


def _list_all(self: Any, apis: Any = Gpu.Api.ALL, types: Any = Gpu.DeviceType.ALL) -> Any:
    """Lists the devices that have one of the APIs and one of the types."""
    return _list_devices(self, apis, types)


def _pick_some(self: Any, n: int = 1, requirements: Optional[Iterable[str]] = None) -> Any:
    """Picks CUDA devices that meet the requirements, such as ["memory-free>=40GiB"]."""
    if isinstance(requirements, str):
        requirements = [requirements]
    return _pick(self, n, list(requirements or ()))


Gpu.Registry.pick = _pick_some
Gpu.Registry.scan = _scan_all
Gpu.Registry.list_devices = _list_all
