/* gpudev monitor on a whole terminal. */

#pragma once

#include "cli/view.h"

typedef struct _CliScreen CliScreen;

/* Takes the terminal, until it is freed. */
CliScreen *cli_screen_new (const CliView *view);
void cli_screen_free (CliScreen *self);

/* Keeps the history of these monitors from now on, and of no others. */
void cli_screen_follow (CliScreen *self, const GPtrArray *monitors);
void cli_screen_draw (CliScreen *self);
/* Whether the user has quit, or the terminal has gone. */
gboolean cli_screen_is_over (const CliScreen *self);
