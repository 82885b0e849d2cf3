"""A sidebar and a page: side by side, one at a time in a narrow window, or the page alone."""

from gi.repository import Adw, GObject, Gtk

from compat import with_header
from translation import _

SIDEBAR_WIDTH = 290
NARROW = 680


class Pane:
    def __init__(self, content: Gtk.Widget) -> None:
        self.title = Adw.WindowTitle()
        self.header = Adw.HeaderBar(title_widget=self.title)
        self.widget = with_header(self.header, content)


class SplitPanes:
    """From libadwaita 1.4 on."""

    def __init__(self, window: Adw.ApplicationWindow, sidebar: Pane, page: Pane,
                 menu: Gtk.Widget) -> None:
        self.widget = Adw.NavigationSplitView(
            sidebar=Adw.NavigationPage(title=_("Cards"), child=sidebar.widget),
            content=Adw.NavigationPage(title=_("GPU Monitor"), child=page.widget),
            show_content=True, min_sidebar_width=SIDEBAR_WIDTH, max_sidebar_width=SIDEBAR_WIDTH)
        self.widget.bind_property("collapsed", menu, "visible", GObject.BindingFlags.SYNC_CREATE)
        self.window, self.has_sidebar = window, True
        window.add_breakpoint(Adw.Breakpoint.new(
            Adw.BreakpointCondition.parse(f"max-width: {NARROW}sp")))
        window.connect("notify::current-breakpoint",
                       lambda *args: self.set_has_sidebar(self.has_sidebar))

    def set_has_sidebar(self, has_sidebar: bool) -> None:
        self.has_sidebar = has_sidebar
        if not has_sidebar:
            self.show_page()
        self.widget.get_content().set_can_pop(has_sidebar)
        self.widget.set_collapsed(not has_sidebar
                                  or self.window.get_current_breakpoint() is not None)

    def show_sidebar(self) -> None:
        self.widget.set_show_content(not self.has_sidebar)

    def show_page(self) -> None:
        self.widget.set_show_content(True)


class LeafletPanes:
    """The same before that."""

    def __init__(self, window: Adw.ApplicationWindow, sidebar: Pane, page: Pane,
                 menu: Gtk.Widget) -> None:
        self.sidebar, self.page, self.menu = sidebar, page, menu
        sidebar.widget.set_properties(width_request=SIDEBAR_WIDTH, hexpand=False)
        page.widget.set_properties(width_request=360, hexpand=True)
        self.back = Gtk.Button(icon_name="go-previous-symbolic", tooltip_text=_("Back"),
                               action_name="win.back")
        page.header.pack_start(self.back)

        self.separator = Gtk.Separator()
        self.widget = Adw.Leaflet(can_navigate_back=True)
        self.widget.append(sidebar.widget)
        self.widget.append(self.separator).set_navigatable(False)
        self.widget.append(page.widget)
        self.widget.connect("notify::folded", lambda *args: self.arrange())
        self.show_page()

    def arrange(self) -> None:
        apart = self.widget.get_folded() or not self.sidebar.widget.get_visible()
        self.sidebar.header.set_show_end_title_buttons(apart)
        self.page.header.set_show_start_title_buttons(apart)
        self.back.set_visible(apart and self.sidebar.widget.get_visible())
        self.menu.set_visible(apart)

    def set_has_sidebar(self, has_sidebar: bool) -> None:
        if not has_sidebar:
            self.show_page()
        self.sidebar.widget.set_visible(has_sidebar)
        self.separator.set_visible(has_sidebar)
        self.arrange()

    def show_sidebar(self) -> None:
        if self.sidebar.widget.get_visible():
            self.widget.set_visible_child(self.sidebar.widget)

    def show_page(self) -> None:
        self.widget.set_visible_child(self.page.widget)


def make_panes(window: Adw.ApplicationWindow, sidebar: Pane, page: Pane,
               menu: Gtk.Widget) -> SplitPanes | LeafletPanes:
    """The page's menu is shown while the sidebar, which has one too, is not beside it."""
    if hasattr(Adw, "NavigationSplitView"):
        return SplitPanes(window, sidebar, page, menu)
    return LeafletPanes(window, sidebar, page, menu)
