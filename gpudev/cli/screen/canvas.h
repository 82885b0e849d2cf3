/* A frame of the terminal's cells, of which only the lines that changed are sent. */

#pragma once

#include "cli/cli.h"

typedef struct _CliCanvas CliCanvas;

typedef struct
{
  int x, y, width, height;
} CliArea;

CliCanvas *cli_canvas_new (void);
void cli_canvas_free (CliCanvas *self);

/* Starts a blank frame of the terminal's size, and returns all of it. */
CliArea cli_canvas_begin (CliCanvas *self);
/* Shortens the text to the width, and to the frame. Returns the cells that it took. */
int cli_canvas_put (CliCanvas *self, int x, int y, int width, CliStyle style, const char *text);
/* Repeats a character that is one cell wide. */
void cli_canvas_fill (CliCanvas *self, int x, int y, int width, CliStyle style,
                      const char *character);
void cli_canvas_restyle_line (CliCanvas *self, int y, CliStyle style);
void cli_canvas_print (CliCanvas *self);
/* The terminal may show anything, so the next frame is sent whole. */
void cli_canvas_forget (CliCanvas *self);
