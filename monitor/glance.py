"""What the sidebar and the overview both show of a card."""

import math

from gi.repository import Gpu, Gtk

from notices import of_finding, of_state
from plot import Plot
from watch import Watch
from widgets import icon


class Badge(Gtk.Box):
    """Shows a card's worst finding, if it has one. GTK 4.8 mismeasures a line that has a bare image
    beside a paragraph."""

    def __init__(self) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL, visible=False)
        self.image, self.text = icon(), ""
        self.append(self.image)

    def show_findings(self, findings: list[Gpu.Finding]) -> None:
        self.set_visible(bool(findings))
        self.text = ""
        if findings:
            worst = of_finding(findings[0])
            self.text = worst.title
            self.image.set_properties(icon_name=worst.icon, tooltip_text=worst.title,
                                      css_classes=[worst.style])


class LoadPlot(Gtk.Overlay):
    """A card's load, or a sign that tells why it has none."""

    def __init__(self, watch: Watch, height: int) -> None:
        super().__init__(overflow=Gtk.Overflow.HIDDEN,
                         accessible_role=Gtk.AccessibleRole.PRESENTATION)
        self.watch = watch
        self.plot = Plot(watch, ["utilization"], "blue", content_height=height if watch.live else 6)
        self.sign = icon(visible=False, pixel_size=32 if height > 64 else 16, opacity=0.45)
        self.set_child(self.plot)
        self.add_overlay(self.sign)

    def update(self) -> None:
        empty = all(map(math.isnan, self.watch.timeline.list_values("utilization")))
        state = of_state(self.watch) if self.watch.live and empty else None
        self.sign.set_visible(state is not None)
        if state is not None:
            self.sign.set_properties(icon_name=state.icon, tooltip_text=state.text)
        self.plot.queue_draw()
