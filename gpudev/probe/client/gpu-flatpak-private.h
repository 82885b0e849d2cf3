#pragma once

#include <glib.h>

/* The command that runs one of this application's programs on the host, and passes GPU_PIPE_FD on.
 * Whether that is allowed shows when it runs. NULL outside Flatpak, and for a program that is
 * neither the application's nor the runtime's. */
GStrv gpu_flatpak_make_host_command (const char *program);
