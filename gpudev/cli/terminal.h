#pragma once

#include <glib.h>

void cli_terminal_get_size (guint *columns, guint *rows);
/* Takes the whole screen, until the call below or a signal. Returns whether keys can be read. */
gboolean cli_terminal_enter (void);
void cli_terminal_leave (void);
