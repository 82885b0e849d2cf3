"""The processes of some cards. Only the first have rows, so that thousands cost little more."""

from typing import NamedTuple

from gi.repository import Gio, Gpu, Gtk

from ending import ask_to_end
from translation import _, ngettext, pgettext
from watch import Watch
from widgets import add_key, column, label, paragraph, row, set_name, short_label
from words import MISSING, describe_card, join, label_of, name_process

READINGS = Gpu.Readings.PROCESSES | Gpu.Readings.COMMANDS
FIRST_ROWS, MORE_ROWS = 15, 50


class Use(NamedTuple):
    """A process that uses two cards has two."""
    watch: Watch
    process: Gpu.Process


def list_numbers() -> dict[str, str]:
    """The attributes that have a column, with headings that let the table fit a phone."""
    return {"utilization": pgettext("column", "Load"),
            "video-utilization": pgettext("column", "Video"),
            "memory-used": pgettext("column", "Memory")}


def sort_uses(uses: list[Use], name: str) -> None:
    if name == "name":
        uses.sort(key=lambda use: (use.process.name is None, (use.process.name or "").casefold()))
    else:
        uses.sort(key=lambda use: 1 if (value := use.process.lookup(name)) is None else -value)


class ProcessRow(Gtk.ListBoxRow):
    def __init__(self, use: Use, widths: dict[str, Gtk.SizeGroup]) -> None:
        super().__init__(activatable=False)
        self.use, self.rank = use, 0
        self.title, self.owner = paragraph(), paragraph(classes="caption dim-label")
        for text in self.title, self.owner:
            text.set_width_chars(5)  # or the numbers might not fit a phone
        self.command = short_label(classes="caption monospace")
        self.numbers = {name: label(classes="numeric process-number", xalign=1, width_chars=4)
                        for name in list_numbers()}
        self.button = Gtk.Button(icon_name="process-stop-symbolic", has_frame=False,
                                 tooltip_text=_("End Process"), valign=Gtk.Align.CENTER)
        self.button.connect("clicked", lambda button: self.end())
        add_key(self, "Delete", self.end)
        for name, cell in [*self.numbers.items(), ("button", self.button)]:
            widths[name].add_widget(cell)
        self.set_child(row(column(self.title, self.owner, self.command, valign=Gtk.Align.CENTER),
                           *self.numbers.values(), self.button, classes="process"))

    def end(self) -> None:
        ask_to_end(self.get_root(), self.use.process)

    def update(self, numbers: list[str], with_card: bool) -> None:
        watch, process = self.use
        self.title.set_label(process.format("name") or _("Unknown"))
        self.owner.set_label(join(process.format("user") or process.format("uid"),
                                  _("PID {number}").format(number=process.pid),
                                  describe_card(watch.card) if with_card else None))
        command = process.format("command")
        self.command.set_properties(label=command or "", visible=bool(command),
                                    tooltip_text=command)
        for name, cell in self.numbers.items():
            cell.set_properties(label=process.format(name) or MISSING, visible=name in numbers)
        set_name(self, self.title.get_label(), self.owner.get_label(),
                 *(f"{label_of(process, name)} {process.format(name)}" for name in numbers
                   if process.has(name)))
        set_name(self.button, _("End {process}").format(process=name_process(process)))


class ProcessList(Gtk.Box):
    def __init__(self, settings: Gio.Settings) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL, spacing=6, visible=False)
        self.settings = settings
        self.watches: list[Watch] = []
        self.rows: dict[Use, ProcessRow] = {}
        self.most_rows = FIRST_ROWS

        self.widths = {name: Gtk.SizeGroup(mode=Gtk.SizeGroupMode.HORIZONTAL)
                       for name in [*list_numbers(), "button"]}
        self.headings = {name: self.make_heading(name, title) for name, title in
                         {"name": pgettext("column", "Name"), **list_numbers()}.items()}
        self.headings["name"].set_properties(hexpand=True, halign=Gtk.Align.START)
        above_buttons = Gtk.Box()
        self.widths["button"].add_widget(above_buttons)

        self.list = Gtk.ListBox(selection_mode=Gtk.SelectionMode.NONE, css_classes=["boxed-list"])
        set_name(self.list, _("Processes"))
        self.list.set_sort_func(lambda first, second: first.rank - second.rank)
        self.table = column(row(*self.headings.values(), above_buttons, classes="process-headings"),
                            self.list)
        self.more = Gtk.Button(halign=Gtk.Align.CENTER, has_frame=False)
        self.more.connect("clicked", lambda button: self.show_more())
        self.remark = paragraph(classes="dim-label")
        for child in (label(_("Processes"), "heading"), self.table, self.more, self.remark):
            self.append(child)

    def make_heading(self, name: str, title: str) -> Gtk.Widget:
        heading = Gtk.ToggleButton(child=label(title, "caption-heading", xalign=1), has_frame=False,
                                   tooltip_text=_("Sort by This Column"))
        heading.set_detailed_action_name(f"win.process-order::{name}")
        heading.connect("toggled", lambda button: self.update() if self.get_mapped() else None)
        set_name(heading, _("Sort by {column}").format(column=title))
        if name in self.widths:
            self.widths[name].add_widget(heading)
        return heading

    def show_more(self) -> None:
        self.most_rows += MORE_ROWS
        self.update()

    def take_focus(self) -> None:
        if first := self.list.get_row_at_index(0):
            first.grab_focus()

    def update(self) -> None:
        # Of a resting card, those that hold it open are known, but not whether they are all.
        watches = [watch for watch in self.watches
                   if watch.monitor.has("processes-complete") or len(watch.monitor.processes)]
        uses = [Use(watch, process) for watch in watches
                for process in watch.monitor.list_processes()]
        sort_uses(uses, self.settings.get_string("process-order"))
        self.show_rows(uses[:self.most_rows])

        others = max(len(uses) - self.most_rows, 0)
        self.more.set_properties(visible=others > 0, label=ngettext(
            "Show More ({count} Other)", "Show More ({count} Others)", others).format(count=others))
        remark = self.make_remark(watches, bool(uses))
        self.remark.set_properties(label=remark, visible=bool(remark))
        self.table.set_visible(bool(uses))
        self.set_visible(bool(watches))

    def show_rows(self, uses: list[Use]) -> None:
        """A process keeps its row, and so the focus."""
        for gone in self.rows.keys() - set(uses):
            self.list.remove(self.rows.pop(gone))

        numbers = [name for name in list_numbers() if any(use.process.has(name) for use in uses)]
        for name in list_numbers():
            self.headings[name].set_visible(name in numbers)
        moved = False
        for rank, use in enumerate(uses):
            if use not in self.rows:
                self.rows[use] = ProcessRow(use, self.widths)
                self.list.append(self.rows[use])
            moved |= self.rows[use].rank != rank
            self.rows[use].rank = rank
            self.rows[use].update(numbers, with_card=len(self.watches) > 1)
        if moved:
            self.list.invalidate_sort()

    def make_remark(self, watches: list[Watch], any_is_listed: bool) -> str:
        partial = [watch for watch in watches if watch.monitor.processes_complete is False]
        if any(watch.load_is_summed for watch in partial):
            return _("Processes of other users, or outside this sandbox, can’t be seen. A load "
                     "that is added up from processes leaves them out.")
        if partial:
            return _("Processes of other users, or outside this sandbox, can’t be seen.")
        if any_is_listed:
            return ""
        return (_("No process uses this card.") if len(self.watches) == 1
                else _("No process uses these cards."))
