/* The screen's table of cards. */

#pragma once

#include "canvas.h"
#include "track.h"

typedef struct
{
  guint chosen; /* the card whose history is shown, where not all fit */
  guint first;  /* of those in view */
} CliCardChoice;

void cli_cards_draw (CliCardChoice *choice, const CliView *view, const GPtrArray *tracks,
                     CliCanvas *canvas, CliArea area);
