"""The window's text in the user's language. It shares the library's catalogue."""

import gettext
import locale

from gi.repository import Gpu  # noqa: F401  Loading the library binds the domain to its folder.

DOMAIN = "gpudev"

_catalogue = gettext.translation(DOMAIN, locale.bindtextdomain(DOMAIN, None), fallback=True)
_, ngettext, pgettext = _catalogue.gettext, _catalogue.ngettext, _catalogue.pgettext
