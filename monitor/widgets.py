"""Small widgets that several pages use. None of them takes its text for markup."""

from typing import Any, Callable, Optional

from gi.repository import Adw, GLib, Gtk, Pango


def label(text: str = "", classes: str = "", **properties: Any) -> Gtk.Label:
    made = Gtk.Label(label=text, **{"xalign": 0, **properties})
    for name in classes.split():
        made.add_css_class(name)
    return made


def short_label(text: str = "", classes: str = "") -> Gtk.Label:
    """Takes the room that is left, and asks for none."""
    return label(text, classes, hexpand=True, ellipsize=Pango.EllipsizeMode.END, max_width_chars=1)


def paragraph(text: str = "", classes: str = "") -> Gtk.Label:
    """Takes the room that is left, and goes on in further lines. GTK also lays it out at its least
    width, which is slow if that is one letter."""
    return label(text, classes, hexpand=True, wrap=True, wrap_mode=Pango.WrapMode.WORD_CHAR,
                 width_chars=9, max_width_chars=9)


def icon(name: Optional[str] = None, **properties: Any) -> Gtk.Image:
    """A screen reader passes it over, so what it means must be in a name nearby."""
    return Gtk.Image(icon_name=name, accessible_role=Gtk.AccessibleRole.PRESENTATION, **properties)


def row(*children: Gtk.Widget, classes: str = "", **properties: Any) -> Gtk.Box:
    box = Gtk.Box(**properties)
    for name in classes.split():
        box.add_css_class(name)
    for child in children:
        box.append(child)
    return box


def column(*children: Gtk.Widget, classes: str = "", **properties: Any) -> Gtk.Box:
    return row(*children, classes=classes, orientation=Gtk.Orientation.VERTICAL, **properties)


def grid(name: str) -> Gtk.FlowBox:
    """Has as many columns as there is room for."""
    made = Gtk.FlowBox(selection_mode=Gtk.SelectionMode.NONE, max_children_per_line=4,
                       homogeneous=True, row_spacing=12, column_spacing=12, vexpand=False)
    made.add_css_class("tiles")
    set_name(made, name)
    return made


def scrolling_page(*children: Gtk.Widget) -> Gtk.ScrolledWindow:
    clamp = Adw.Clamp(child=column(*children, classes="page", spacing=18), maximum_size=1300,
                      tightening_threshold=1100)
    view = Gtk.Viewport(child=clamp, vscroll_policy=Gtk.ScrollablePolicy.NATURAL,
                        scroll_to_focus=True)
    return Gtk.ScrolledWindow(child=view, hscrollbar_policy=Gtk.PolicyType.NEVER, vexpand=True)


def status_page(icon_name: str, title: str, text: str = "", button: str = "",
                action: str = "") -> Adw.StatusPage:
    page = Adw.StatusPage(icon_name=icon_name, title=title, vexpand=True,
                          description=GLib.markup_escape_text(text))
    if button:
        page.set_child(Gtk.Button(label=button, action_name=action, halign=Gtk.Align.CENTER))
        page.get_child().add_css_class("pill")
    return page


def set_name(widget: Gtk.Widget, *parts: Optional[str]) -> None:
    """Sets what a screen reader says. Setting it anew would have that said again."""
    name = ", ".join(filter(None, parts))
    if getattr(widget, "spoken_name", None) != name:
        widget.spoken_name = name
        widget.update_property([Gtk.AccessibleProperty.LABEL], [name])


def add_key(widget: Gtk.Widget, key: str, act: Callable[[], None]) -> None:
    """The key works while the focus is in the widget."""
    def activate(*args: Any) -> bool:
        act()
        return True

    keys = Gtk.ShortcutController()
    keys.add_shortcut(Gtk.Shortcut.new(Gtk.ShortcutTrigger.parse_string(key),
                                       Gtk.CallbackAction.new(activate)))
    widget.add_controller(keys)
