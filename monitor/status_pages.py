"""The pages that have one thing to say."""

from gi.repository import Adw, GLib, Gpu, Gtk


def status_page(icon: str, title: str, text: str) -> Adw.StatusPage:
    # The description is markup, and a driver's words are not.
    return Adw.StatusPage(icon_name=icon, title=title, description=GLib.markup_escape_text(text))


def problem_page(problem: Gpu.Problem) -> Adw.StatusPage:
    title = (problem.format("code") or "failed").replace("-", " ").title()
    page = status_page("dialog-warning-symbolic", title, problem.format("message") or "")
    page.set_child(Gtk.Button(label="Scan Again", action_name="win.scan", halign=Gtk.Align.CENTER,
                              css_classes=["pill"]))
    return page


def empty_page(registry: Gpu.Registry, scanning: bool) -> Adw.StatusPage:
    if scanning:
        return status_page("system-search-symbolic", "Looking for GPUs", "")

    reasons = [problem.format("message") or "" for problem in registry.list_problems()]
    page = status_page("video-display-symbolic", "No GPU Found", "\n\n".join(reasons))
    page.set_child(Gtk.Button(label="Open a Snapshot of Another Machine…", action_name="win.open",
                              halign=Gtk.Align.CENTER, css_classes=["pill", "suggested-action"]))
    return page
