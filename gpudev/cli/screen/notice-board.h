/* Notices on the canvas. */

#pragma once

#include "canvas.h"
#include "notices.h"

/* The lines that they take in full. */
int cli_notice_board_measure (const GPtrArray *notices, int width);
/* Draws them in full, less the first @skipped lines. */
void cli_notice_board_draw_whole (const GPtrArray *notices, int skipped, CliCanvas *canvas,
                                  CliArea area);
/* Draws them in full if they fit, and else a line of each of the first. */
void cli_notice_board_draw (const GPtrArray *notices, CliCanvas *canvas, CliArea area);
