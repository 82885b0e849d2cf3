/* The cards' histories, as graphs. */

#pragma once

#include "canvas.h"
#include "track.h"

/* The lines of one card's graphs at their smallest. */
constexpr int CLI_GRAPHS_LEAST_HEIGHT = 4;

/* The most lines that they can make use of; 0 if no card has had a reading to draw. */
int cli_graphs_get_most_height (const GPtrArray *tracks);
/* Draws the last @span seconds of every card if they fit, and else of the chosen one. */
void cli_graphs_draw (const GPtrArray *tracks, guint chosen, int span, CliCanvas *canvas,
                      CliArea area);
