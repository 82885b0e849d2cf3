"""The arguments with which bubblewrap makes a sandbox like Flatpak's, here and in the guest."""

SYSFS = ("/sys/block", "/sys/bus", "/sys/class", "/sys/dev", "/sys/devices")


def bind(option, *paths):
    return [word for path in paths for word in (option, str(path), str(path))]


def make_launcher(*mounts):
    """What goes before a command. The mounts give it its programs and their files."""
    return ["bwrap", "--die-with-parent", "--unshare-user", "--unshare-pid", "--unshare-net",
            "--uid", "1000", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev",
            *bind("--dev-bind-try", "/dev/dri"), *bind("--ro-bind-try", *SYSFS),
            "--ro-bind", "/dev/null", "/.flatpak-info", *map(str, mounts)]
