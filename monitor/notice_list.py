"""Shows notices. Rows are kept where they can be, since one may have the focus."""

from gi.repository import GLib, Gtk, Pango

from notices import Notice
from translation import _
from widgets import column, icon, paragraph, row, set_name
from words import join


class NoticeRow(Gtk.ListBoxRow):
    def __init__(self, activatable: bool) -> None:
        super().__init__(activatable=activatable)
        self.icon, self.title, self.text = icon(), paragraph(), paragraph()
        self.set_child(row(self.icon, column(self.title, self.text, spacing=2),
                           icon("go-next-symbolic", visible=activatable),
                           classes="notice", spacing=12))

    def set_notice(self, notice: Notice) -> None:
        self.icon.set_properties(icon_name=notice.icon, css_classes=[notice.style])
        self.title.set_label(join(notice.title, notice.card))
        end = len(notice.title.encode())
        self.title.set_attributes(Pango.AttrList.from_string(
            f"0 {end} weight bold, {end} {GLib.MAXINT} foreground-alpha 42000"))
        self.text.set_label(notice.text)
        set_name(self, notice.title, notice.card, notice.text)


class NoticeList(Gtk.ListBox):
    def __init__(self, activatable: bool = False) -> None:
        super().__init__(selection_mode=Gtk.SelectionMode.NONE, visible=False)
        self.add_css_class("boxed-list")
        set_name(self, _("Notices"))
        self.activatable = activatable
        self.notices: list[Notice] = []

    def set_notices(self, notices: list[Notice]) -> None:
        for index, notice in enumerate(notices):
            if index >= len(self.notices):
                self.append(NoticeRow(self.activatable))
            if [notice] != self.notices[index:index + 1]:
                self.get_row_at_index(index).set_notice(notice)
        while (spare := self.get_row_at_index(len(notices))) is not None:
            self.remove(spare)
        self.notices = notices
        self.set_visible(bool(notices))
