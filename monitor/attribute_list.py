"""Attributes in their groups, with a search. The library says which there are."""

from collections import Counter
from typing import Callable, Iterable, Optional

from gi.repository import Adw, GObject, Gpu, Gtk, Pango

from translation import _
from widgets import label, row, set_name, status_page


def count_repeats(words: str) -> str:
    """Such as the far end of each of 18 links."""
    return ", ".join(word if count == 1 else f"{word} × {count}"
                     for word, count in Counter(words.split(", ")).items())


class AttributeRow(Adw.ActionRow):
    text = GObject.Property(type=str)

    def __init__(self, source: Gpu.Attributes, info: Gpu.AttributeInfo, explained: bool) -> None:
        super().__init__(use_markup=False)
        name = info.get_name()
        self.set_title(info.get_label())
        self.set_subtitle(info.get_tooltip() if explained else "")
        self.set_tooltip_text(name if explained else info.get_tooltip())
        self.words = " ".join([info.get_group_label(), info.get_label(), name, info.get_tooltip(),
                               info.get_constant() or ""])

        self.value = label(classes="numeric", xalign=1, justify=Gtk.Justification.RIGHT,
                           max_width_chars=40, wrap_mode=Pango.WrapMode.WORD_CHAR,
                           attributes=Pango.AttrList.from_string("0 -1 insert-hyphens false"),
                           margin_top=6, margin_bottom=6, selectable=True, can_focus=False)
        self.connect("notify::text", lambda *args: self.show_value(
            count_repeats(self.text) if name == "direct-links" else self.text))
        self.add_suffix(self.value)
        source.bind_format(name, self, "text", "")

    def show_value(self, text: str) -> None:
        """Only a long value wraps, and then not into a sliver."""
        long = len(text) > 22
        self.value.set_properties(label=text, wrap=long, width_chars=16 if long else -1)
        self.update_property([Gtk.AccessibleProperty.DESCRIPTION], [text])

    def matches(self, wanted: list[str]) -> bool:
        value = self.value.get_label()
        return bool(value) and all(word in f"{self.words} {value}".casefold() for word in wanted)


class AttributeList(Gtk.Box):
    def __init__(self, beside_search: Optional[Gtk.Widget] = None) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL)
        self.groups: dict[Adw.PreferencesGroup, list[AttributeRow]] = {}
        self.entry = Gtk.SearchEntry(placeholder_text=_("Search"), hexpand=True)
        set_name(self.entry, _("Search"))
        self.entry.connect("search-changed", lambda entry: self.filter())
        self.entry.connect("stop-search", lambda entry: self.entry.set_text(""))
        bar = row(*filter(None, [beside_search, self.entry]), spacing=6, margin_top=12,
                  margin_bottom=6, margin_start=12, margin_end=12)

        self.list = Adw.PreferencesPage(vexpand=True)
        self.nothing = status_page("system-search-symbolic", _("No Results"))
        for child in (Adw.Clamp(child=bar), self.list, self.nothing):
            self.append(child)

    def add(self, source: Gpu.Attributes, infos: Iterable[Gpu.AttributeInfo],
            title: Callable[[str], str] = str, explained: bool = False) -> None:
        """A row is hidden while its value is missing."""
        group = None
        for info in infos:
            if group is None or group.get_title() != title(info.get_group_label()):
                group = Adw.PreferencesGroup(title=title(info.get_group_label()))
                self.list.add(group)
                self.groups[group] = []
            self.groups[group].append(AttributeRow(source, info, explained))
            group.add(self.groups[group][-1])
        self.filter()

    def show_device(self, device: Gpu.Device) -> None:
        def present(source: Gpu.Attributes) -> list[Gpu.AttributeInfo]:
            return [info for info in source.list() if source.has(info.get_name())]

        while self.groups:
            self.list.remove(self.groups.popitem()[0])
        self.add(device, present(device), explained=True)
        if (platform := getattr(device, "platform", None)) is not None:
            self.add(platform, present(platform),
                     lambda group: _("Platform: {group}").format(group=group), explained=True)

    def start_search(self) -> None:
        self.entry.grab_focus()

    def filter(self) -> None:
        wanted = self.entry.get_text().casefold().split()
        for group, rows in self.groups.items():
            for each in rows:
                each.set_visible(each.matches(wanted))
            group.set_visible(any(each.get_visible() for each in rows))
        self.list.set_visible(any(group.get_visible() for group in self.groups))
        self.nothing.set_visible(not self.list.get_visible())
