"""A made-up language, in which each text is ⟦the English one⟧ and numbers have a decimal comma."""

import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from machine import BUILD, ROOT, write

LANGUAGE, LOCALE = "xx", "xx_XX"
OPEN, CLOSE = "⟦", "⟧"

NUMBERS = """LC_NUMERIC
decimal_point ","
thousands_sep "."
grouping 3
END LC_NUMERIC"""

PRINT_A_LABEL = """
import locale
from gi.repository import Gpu
locale.setlocale(locale.LC_ALL, "")
print(Gpu.enum_to_label(Gpu.CardKind, Gpu.CardKind.NPU), end="")"""


def marked(text):
    return f"{OPEN}{text}{CLOSE}"


@cache
def extract(*options):
    """The template of the sources as they are now."""
    with TemporaryDirectory() as folder:
        template = Path(folder, "gpudev.pot")
        subprocess.run([sys.executable, "-B", ROOT / "po/extract.py", template, *options],
                       check=True)
        return template.read_text()


def made_up_po():
    return extract(f"--msgstr-prefix={OPEN}", f"--msgstr-suffix={CLOSE}").replace(
        "nplurals=INTEGER; plural=EXPRESSION;", "nplurals=2; plural=n != 1;")


def add_made_up_translation(source):
    """Does to a copy of the sources what a translator would."""
    (source / f"po/{LANGUAGE}.po").write_text(made_up_po())
    with open(source / "po/LINGUAS", "a") as languages:
        print(LANGUAGE, file=languages)


def use_made_up_locale(machine):
    """C.UTF-8 with other numbers, since a whole locale takes seconds to compile."""
    locale = machine.folder / "locales" / LOCALE
    locale.parent.mkdir()
    # It exits with 1 for the categories that it is not given.
    subprocess.run(["localedef", "--force", "--quiet", locale], input=NUMBERS, text=True)
    shutil.copytree("/usr/lib/locale/C.utf8", locale, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("LC_NUMERIC"))
    machine.env |= {"LOCPATH": str(locale.parent), "LANG": LOCALE, "LANGUAGE": LANGUAGE}


def install_made_up_language(machine):
    """Has the machine's programs use the language, and returns the folder of catalogues.

    The library has no variable for that folder: it looks relative to its own file. So this makes a
    prefix with a copy of the built library, and puts that first on LD_LIBRARY_PATH.

    The library binds the domain "gpudev" to the folder when it is loaded. So the window needs no
    path of its own. After `from gi.repository import Gpu`, GtkBuilder finds the domain, and
    Python's gettext is led there by

        gettext.bindtextdomain("gpudev", locale.bindtextdomain("gpudev", None))

    The library's labels follow the locale, which Gtk.init() or locale.setlocale() must have set.
    """
    libdir = machine.folder / "prefix/lib/any"
    (libdir / "probe").mkdir(parents=True)
    shutil.copy(BUILD / "gpudev/libgpudev-1.0.so.0", libdir)
    (libdir / "probe/gpudev-probe").symlink_to(BUILD / "gpudev/probe/gpudev-probe")
    machine.env["LD_LIBRARY_PATH"] = f"{libdir}:{machine.env['LD_LIBRARY_PATH']}"

    config = (BUILD / "gpudev/config.h").read_text()
    [relative] = re.findall(r'LOCALEDIR_FROM_LIBDIR "(.*)"', config)
    folder = (libdir / relative).resolve()
    write(folder / LANGUAGE / "LC_MESSAGES/gpudev.mo", subprocess.check_output(
        ["msgfmt", "--output-file=-", "-"], input=made_up_po().encode()))
    use_made_up_locale(machine)
    return folder
