/* A table on the canvas, whose cells have styles and may have bars. */

#pragma once

#include "canvas.h"

typedef struct _CliSheet CliSheet;

/* A screen that is narrower has no room for bars. */
constexpr int CLI_SHEET_NARROW = 76;

/* Takes a table, which has headings and may have rows. */
CliSheet *cli_sheet_new (CliTable *table);

/* Each of these adds a cell, and takes its text. A number goes to the right. */
void cli_sheet_add_text (CliSheet *self, char *text, CliStyle style);
void cli_sheet_add_number (CliSheet *self, char *text, CliStyle style);
/* A number after a bar, whose share is from 0 to 1. There is no bar for NaN or a width of 0. */
void cli_sheet_add_bar (CliSheet *self, char *text, CliStyle style, double share, int width);

/* Draws the headings and the rows from @first on, and frees the sheet. */
void cli_sheet_draw (CliSheet *self, CliCanvas *canvas, CliArea area, guint first);

/* The first row to show, as near to @first as it can be with @chosen in view. */
guint cli_sheet_scroll (guint first, guint chosen, guint count, int height);
/* Says at the end of the headings which rows are shown, unless all are. */
void cli_sheet_draw_place (CliCanvas *canvas, CliArea area, guint first, guint count);
