/* What the parts of gpudev monitor share. */

#pragma once

#include "instances.h"

typedef struct
{
  GpuCard *card;
  GpuEvent *event;
  gint64 time; /* of the wall clock */
} CliEvent;

typedef struct
{
  const CliOptions *options;
  GStrv fields;         /* NULL if none were chosen */
  GPtrArray *named;     /* the monitors of the cards that keys name; NULL for all */
  GHashTable *lookups;  /* for each monitor, the lookup that finds its fields */
  GHashTable *reported; /* the monitors that have sampled since the last output; NULL for all */
  GArray *events;       /* those to show, oldest first; NULL where none are listened to */
  guint columns;        /* 0 for no limit */
  guint rows;           /* the same */
} CliView;

/* Fields: whatever a lookup finds. */

/* NULL after an error, which has been printed. */
GStrv cli_fields_parse (const char *text);
/* A monitor that reads what the view shows. NULL after an error, which has been printed. */
GpuMonitor *cli_fields_make_monitor (const CliView *view, const char *key);
/* Whether a log would repeat the monitor's last reading. A screen goes on showing that. */
gboolean cli_fields_are_stale (const CliView *view, GpuMonitor *monitor);
/* The object that has the value; NULL where it is missing or stale. */
gpointer cli_field_find (const CliView *view, GpuMonitor *monitor, const char *field);
/* For people or bare. NULL where it is missing. */
char *cli_field_dup_text (const CliView *view, GpuMonitor *monitor, const char *field,
                          gboolean bare);

/* Whether the monitor is there only as an instance of a card that is. */
gboolean cli_monitor_is_nested (const CliView *view, GpuMonitor *monitor);

/* Whether it is the usual table or JSON, which have instances, findings and events too. Chosen
 * columns and CSV get no rows that were not asked for, since a sum would count them twice. */
gboolean cli_view_is_whole (const CliView *view);

/* The monitors of the cards named, or of all. Those from before, which may be NULL, are reused. */
GPtrArray *cli_monitor_list (const CliView *view, const GPtrArray *before);

/* One tick's output. */

void cli_monitor_print_tables (const CliView *view, const GPtrArray *monitors);
void cli_monitor_print_processes (const CliView *view, const GPtrArray *monitors, guint room);
void cli_monitor_print_json (const CliView *view, const GPtrArray *monitors);
void cli_monitor_print_csv (const CliView *view, const GPtrArray *monitors, gboolean heading);
void cli_monitor_print (const CliView *view, const GPtrArray *monitors, gboolean first);

/* The card's place in “gpudev cards”, from 0. For an instance, a dot and its place in that. */
char *cli_monitor_dup_index (GpuMonitor *monitor);
/* The process's name, or its command line if that was asked for. NULL where it is missing. */
char *cli_monitor_dup_process_name (GpuProcess *process);

/* Findings and events. */

GArray *cli_notices_new_events (void);
/* A handler for a monitor's signal. */
void cli_notices_keep_event (GpuMonitor *monitor, GpuEvent *event, CliView *view);
/* Prints the cards' problems, findings and events. Returns the number of lines. */
guint cli_notices_print (const CliView *view, const GPtrArray *monitors);
void cli_notices_add_to_json (const CliView *view, GpuMonitor *monitor, json_object *json);

/* Prints a tick each interval, until it is ended. */
void cli_monitor_watch (CliView *view);

/* The terminal. */

void cli_terminal_get_size (guint *columns, guint *rows);
/* Takes the whole screen, until the call below or a signal. Returns whether keys can be read. */
gboolean cli_terminal_enter (void);
void cli_terminal_leave (void);
