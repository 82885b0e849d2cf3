/* What the parts of gpudev monitor share. */

#pragma once

#include "terminal.h"
#include "view.h"

typedef struct
{
  GpuCard *card;
  GpuEvent *event;
  gint64 time; /* of the wall clock */
} CliEvent;

/* The monitors of the cards named, or of all. Those from before, which may be NULL, are reused. */
GPtrArray *cli_monitor_list (const CliView *view, const GPtrArray *before);

/* One tick's output. */

void cli_monitor_print_tables (const CliView *view, const GPtrArray *monitors);
void cli_monitor_print_processes (const CliView *view, const GPtrArray *monitors);
void cli_monitor_print_json (const CliView *view, const GPtrArray *monitors);
void cli_monitor_print_csv (const CliView *view, const GPtrArray *monitors, gboolean heading);
void cli_monitor_print (const CliView *view, const GPtrArray *monitors, gboolean first);

/* Findings and events. */

GArray *cli_notices_new_events (void);
/* A handler for a monitor's signal. */
void cli_notices_keep_event (GpuMonitor *monitor, GpuEvent *event, CliView *view);
/* Prints the cards' problems, findings and events. */
void cli_notices_print (const CliView *view, const GPtrArray *monitors);
void cli_notices_add_to_json (const CliView *view, GpuMonitor *monitor, json_object *json);

/* Prints a tick each interval, until it is ended. */
void cli_monitor_watch (CliView *view);
