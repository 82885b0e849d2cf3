"""What the sidebar and the overview both show of a card."""

from gi.repository import Gpu, Gtk

from notices import of_finding, of_state
from plot import Plot
from watch import Watch


class Badge(Gtk.Image):
    """Shows a card's worst finding, if it has one."""

    def show_findings(self, findings: list[Gpu.Finding]) -> None:
        self.set_visible(bool(findings))
        if findings:
            worst = of_finding(findings[0])
            self.set_properties(icon_name=worst.icon, tooltip_text=worst.title)
            self.set_css_classes([worst.style])


class LoadPlot(Gtk.Overlay):
    """A card's load, with a sign on it while the card is not read."""

    def __init__(self, watch: Watch, height: int) -> None:
        super().__init__(overflow=Gtk.Overflow.HIDDEN)
        self.watch = watch
        self.plot = Plot(watch, ["utilization"], "blue", content_height=height if watch.live else 6)
        self.sign = Gtk.Image(visible=False, pixel_size=32 if height > 64 else 16, opacity=0.45)
        self.set_child(self.plot)
        self.add_overlay(self.sign)

    def update(self) -> None:
        state = of_state(self.watch) if self.watch.live else None
        self.sign.set_visible(state is not None)
        if state is not None:
            self.sign.set_properties(icon_name=state.icon, tooltip_text=state.text)
        self.plot.queue_draw()
