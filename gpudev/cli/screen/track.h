/* One card on the screen: what it does, and what it has done. */

#pragma once

#include "cli/view.h"

/* How many seconds are kept. */
constexpr int CLI_TRACK_DURATION = 3600;

typedef struct
{
  GpuMonitor *monitor;
  GpuHistory *history;
} CliTrack;

CliTrack *cli_track_new (GpuMonitor *monitor);
void cli_track_free (CliTrack *self);

/* The reading's value, or during a rest its last one. NaN where it is missing. */
double cli_track_get (const CliTrack *self, const char *name);
/* That value for people, or a dash. */
char *cli_track_format (const CliTrack *self, const char *name);
/* The reading's value as a share of another's. */
double cli_track_get_share (const CliTrack *self, const char *name, const char *whole);
/* Whether that value is old, missing or a cause for worry. */
CliStyle cli_track_get_style (const CliTrack *self, const char *name);
/* The same for a value that the reading has had. */
CliStyle cli_track_judge (const CliTrack *self, const char *name, double value);

/* The array borrows them. */
GPtrArray *cli_tracks_list_monitors (const GPtrArray *tracks);
