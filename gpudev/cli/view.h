/* What gpudev monitor shows of each card, in any form. */

#pragma once

#include "instances.h"

typedef struct
{
  const CliOptions *options;
  GStrv fields;         /* NULL if none were chosen */
  GPtrArray *named;     /* the monitors of the cards that keys name; NULL for all */
  GHashTable *lookups;  /* for each monitor, the lookup that finds its fields */
  GHashTable *reported; /* the monitors that have sampled since the last output; NULL for all */
  GArray *events;       /* those to show, oldest first; NULL where none are listened to */
  guint columns;        /* 0 for no limit */
  gboolean full_screen;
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
CliTable *cli_fields_make_table (const CliView *view, const GPtrArray *monitors);

/* Whether the monitor is there only as an instance of a card that is. */
gboolean cli_monitor_is_nested (const CliView *view, GpuMonitor *monitor);

/* Those of the monitors that get a row. The array borrows them. */
GPtrArray *cli_view_list_shown (const CliView *view, const GPtrArray *monitors);

/* Whether it is the usual table or JSON, which have instances, findings and events too. Chosen
 * columns and CSV get no rows that were not asked for, since a sum would count them twice. */
gboolean cli_view_is_whole (const CliView *view);

/* The card's place in “gpudev cards”, from 0. For an instance, a dot and its place in that. */
char *cli_monitor_dup_index (GpuMonitor *monitor);
/* The process's name, or its command line if that was asked for. NULL where it is missing. */
char *cli_monitor_dup_process_name (GpuProcess *process);
