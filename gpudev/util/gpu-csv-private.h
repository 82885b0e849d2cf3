#pragma once

#include <glib.h>

/* The CSV of readings, which is the same in any locale. A row has a time, a card's id and fields.
 */

/* The fields where none are chosen. */
extern const char *const gpu_csv_usual_fields[];

/* Spells microseconds since 1970 as seconds, to a millisecond. */
char *gpu_csv_format_time (gint64 time);

void gpu_csv_append_heading (GString *out, const char *const *fields);
/* Control characters in the cells must be spelled out already. A cell that is NULL stays empty. */
void gpu_csv_append_row (GString *out, gint64 time, const char *id, const GPtrArray *cells);
