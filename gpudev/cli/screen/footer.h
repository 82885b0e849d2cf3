/* The screen's last line: its keys, the question before a process is ended, or what came of that.
 */

#pragma once

#include "canvas.h"

/* It starts zeroed. */
typedef struct
{
  GpuProcess *asked_about;
  char *message;
  CliStyle style;
} CliFooter;

void cli_footer_clear (CliFooter *self);
/* Asks whether to end the process, or says why that can't be done. It may be NULL. */
void cli_footer_ask_to_end (CliFooter *self, GpuProcess *process);
/* Returns whether the key answered the question. Any key clears the message. */
gboolean cli_footer_take_key (CliFooter *self, int key);
/* The lines that it needs. */
int cli_footer_measure (const CliFooter *self, int width);
/* @keys has each key and its meaning, as in "q Quit", with tabs between. */
void cli_footer_draw (const CliFooter *self, const char *keys, CliCanvas *canvas, CliArea area);
