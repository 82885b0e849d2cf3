"""Every attribute of a device. Gpu.Attributes says which there are; none is named here."""

from gi.repository import Adw, Gpu, Gtk, Pango


class ValueRow(Adw.ActionRow):
    def __init__(self, title: str, subtitle: str = "") -> None:
        super().__init__(use_markup=False)
        self.set_title(title)
        self.set_subtitle(subtitle)
        self.value = Gtk.Label(xalign=1, justify=Gtk.Justification.RIGHT, max_width_chars=34,
                               wrap_mode=Pango.WrapMode.WORD_CHAR, margin_top=6, margin_bottom=6,
                               attributes=Pango.AttrList.from_string("0 -1 insert-hyphens false"),
                               selectable=True, can_focus=False, css_classes=["numeric"])
        self.add_suffix(self.value)

    def set_value(self, text: str) -> None:
        """Only a long value wraps, and then not into a sliver."""
        long = len(text) > 22
        self.value.set_properties(label=text, wrap=long, width_chars=18 if long else -1)


class DevicePage(Gtk.Box):
    def __init__(self, device: Gpu.Device) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL)
        self.groups: dict[Adw.PreferencesGroup, list[ValueRow]] = {}
        self.entry = Gtk.SearchEntry(placeholder_text="Search attributes")
        self.entry.connect("search-changed", lambda _: self.search())
        self.entry.connect("stop-search", lambda _: self.entry.set_text(""))
        self.append(Adw.Clamp(child=self.entry, margin_top=12, margin_bottom=6, margin_start=12,
                              margin_end=12, maximum_size=576))

        self.list = Adw.PreferencesPage(vexpand=True)
        self.nothing = Adw.StatusPage(icon_name="system-search-symbolic", title="No Results",
                                      vexpand=True, visible=False)
        self.append(self.list)
        self.append(self.nothing)

        self.add_attributes(device, "")
        if (platform := getattr(device, "platform", None)) is not None:
            self.add_attributes(platform, "Platform ")

    def add_attributes(self, source: Gpu.Attributes, prefix: str) -> None:
        group = None
        for info in source.list():
            if not source.has(info.get_name()):
                continue
            if group is None or group.get_title() != prefix + info.get_group():
                group = Adw.PreferencesGroup(title=prefix + info.get_group())
                self.list.add(group)

            row = ValueRow(info.get_name(), info.get_description())
            row.set_value(source.format(info.get_name()))
            row.value.set_tooltip_text(
                info.get_unit() and f"{source.query_text(info.get_name())} {info.get_unit()}")
            row.words = " ".join([group.get_title(), info.get_name(), info.get_description(),
                                  info.get_constant() or "", row.value.get_label()]).casefold()
            group.add(row)
            self.groups.setdefault(group, []).append(row)

    def start_search(self) -> None:
        self.entry.grab_focus()

    def search(self) -> None:
        wanted = self.entry.get_text().casefold().split()
        for group, rows in self.groups.items():
            for row in rows:
                row.set_visible(all(word in row.words for word in wanted))
            group.set_visible(any(row.get_visible() for row in rows))
        self.list.set_visible(any(group.get_visible() for group in self.groups))
        self.nothing.set_visible(not self.list.get_visible())
