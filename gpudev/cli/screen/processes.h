/* The screen's table of the processes of all cards. */

#pragma once

#include "canvas.h"
#include "track.h"

typedef struct _CliProcesses CliProcesses;

CliProcesses *cli_processes_new (void);
void cli_processes_free (CliProcesses *self);

/* Lists the processes anew, and returns their number. */
guint cli_processes_update (CliProcesses *self, const GPtrArray *tracks);
void cli_processes_draw (CliProcesses *self, CliCanvas *canvas, CliArea area);

void cli_processes_sort_by_next (CliProcesses *self);
void cli_processes_reverse (CliProcesses *self);

/* The choice stays with its process wherever that is sorted to, and passes to no other. */
void cli_processes_move_choice (CliProcesses *self, int rows);
/* NULL if there is none. */
GpuProcess *cli_processes_get_choice (const CliProcesses *self);
