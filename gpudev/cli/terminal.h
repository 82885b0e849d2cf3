#pragma once

#include <glib.h>

void cli_terminal_get_size (guint *columns, guint *rows);

/* Takes the whole screen, until the call below or a signal. */
void cli_terminal_enter (void);
void cli_terminal_leave (void);
gboolean cli_terminal_has_keys (void);

/* A job that is stopped lends the terminal to the shell. It gets a SIGWINCH when it goes on, which
 * may be in the background. */
gboolean cli_terminal_is_lent (void);
/* Takes a lent terminal if the job is in the foreground again, and returns whether it did. */
gboolean cli_terminal_take_back (void);
