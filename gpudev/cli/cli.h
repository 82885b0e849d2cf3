#pragma once

#include <gpudev/gpudev.h>

#include "util/gpu-json-text-private.h"

enum
{
  CLI_OK = 0,
  CLI_FAILED = 1,
  CLI_USAGE = 2,
};

#define CLI_NO_CARDS "The kernel shows no GPU."

typedef struct
{
  gboolean json;
  gboolean once;
  gboolean csv;
  gboolean commands;
  gboolean no_processes;
  gboolean identify;
  gboolean exit_code;
  gboolean wait;
  gboolean share;
  char *from;
  char *output;
  char *fields;
  GStrv ignore; /* NULL if not given */
  guint count;  /* 0 if not given */
  double interval;
  char **job;                       /* the words after "--"; not owned */
  void (*first_pipe_handler) (int); /* SIGPIPE's, as the command was started */
  GpuRegistry *registry;            /* this machine's, unscanned, or the one that --from names */
} CliOptions;

/* A command gets the words after its name, in the number that it asked for. */
int cli_overview (const CliOptions *options, char **words);
int cli_list (const CliOptions *options, char **words);
int cli_show (const CliOptions *options, char **words);
int cli_get (const CliOptions *options, char **words);
int cli_diff (const CliOptions *options, char **words);
int cli_cards (const CliOptions *options, char **words);
int cli_monitor (const CliOptions *options, char **words);
int cli_fields (const CliOptions *options, char **words);
int cli_metrics (const CliOptions *options, char **words);
int cli_check (const CliOptions *options, char **words);
int cli_pick (const CliOptions *options, char **words);
int cli_run (const CliOptions *options, char **words);
int cli_topology (const CliOptions *options, char **words);

/* Those that may hide hardware, or all. */
void cli_print_problems (GpuRegistry *registry, gboolean all);
/* The same, and with no device at all, every reason for that. */
void cli_print_device_problems (GpuRegistry *registry);
/* The same for some APIs, on stderr, after an error that they may be behind. */
void cli_explain_problems (GpuRegistry *registry, GpuApi apis);

/* Prints each line on stderr. The text may be NULL. */
void cli_print_notes (const char *text);
/* Prints why no devices were picked, and returns one of the statuses, or CLI_USAGE. */
int cli_explain_no_pick (GpuRegistry *registry, const GError *error, int too_few, int failed);

/* The snapshot's registry, or with NULL this machine's, unscanned. NULL after an error, which has
 * been printed. */
GpuRegistry *cli_open_registry (const char *snapshot);

/* NULL after an error, which has been printed. */
GpuLookup *cli_open_lookup (const CliOptions *options, const char *key, char **names);

/* A card's findings compare its direct links with those of the others of its model. */
void cli_scan_peers (const CliOptions *options, GpuCard *card);

/* Takes one reading of each card, side by side. Returns the monitors. */
GPtrArray *cli_sample_cards (const CliOptions *options, GpuReadings readings);

/* Output. All text is UTF-8 whatever the locale, except on the monitor's screen. */

typedef enum
{
  CLI_PLAIN,
  CLI_BOLD,
  CLI_DIM,
  CLI_RED,
  CLI_GREEN,
  CLI_YELLOW,
  CLI_BLUE,
  CLI_MAGENTA,
  CLI_CYAN,
  CLI_HEADING,
  CLI_CHOSEN,
} CliStyle;

/* What selects the style on a terminal. With NO_COLOR, that is no colour. */
const char *cli_style_get_code (CliStyle style);

void cli_print (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* In colour on a terminal, unless NO_COLOR is set. */
void cli_print_styled (CliStyle style, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* Prints a paragraph, whose title may be empty. A terminal gets lines that end between words. */
void cli_print_paragraph (const char *indent, CliStyle style, const char *title, const char *text);
gboolean cli_on_terminal (void);

/* Prints the message on stderr, and returns the status. */
int cli_fail (int status, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Takes JSON text from the library, and returns its value. NULL gives NULL, which is JSON's null.
 */
json_object *cli_json_take (char *text);
/* Prints the value on one line, and frees it. */
void cli_print_json (json_object *json);
/* The same for {"KEY": value}. */
void cli_print_json_member (const char *key, json_object *value);
/* A list with each object's attributes. */
json_object *cli_json_from_objects (const GPtrArray *objects);
/* Prints {"KEY": [...]}, with the objects' attributes. */
void cli_print_json_list (const char *key, const GPtrArray *objects);

/* The attribute for people, or a dash where it is missing. */
char *cli_format (gpointer object, const char *name);

/* An attribute that is a number; NaN where it is missing. */
double cli_get_number (gpointer object, const char *name);

/* NULL for NaN. */
char *cli_format_number (double number, int decimals);
/* As in "412/700 W". Takes both numbers, either of which may be NULL. */
char *cli_join_share (char *part, char *whole, const char *unit);
/* As in "12 s" or "3 min". */
char *cli_format_duration (double seconds);

CliStyle cli_finding_get_style (gpointer finding);
/* Its severity and its code, as in "fault: lost". */
char *cli_describe_finding (gpointer finding);

/* Text, measured in a terminal's cells. */

/* Of the text's first character. */
int cli_character_width (const char *text);
int cli_text_width (const char *text);
/* Ends the text with “…” if it is wider. The width is 1 or more. */
char *cli_text_shorten (const char *text, int width);
/* Breaks the text into lines, between its words. */
GPtrArray *cli_text_wrap (const char *text, int width);

typedef struct _CliTable CliTable;

constexpr int CLI_TABLE_GAP = 2;

/* The headings are separated by tabs. With NULL for them, the table has @n_columns and none. */
CliTable *cli_table_new (const char *headings, guint n_columns);
void cli_table_take (CliTable *self, char *cell);
/* Adds a cell for each of the attributes, whose names are separated by spaces. */
void cli_table_add_attributes (CliTable *self, gpointer object, const char *names);
/* Makes lines no wider than this, unless it is 0: shortens the one column, then cuts the ends. */
void cli_table_fit (CliTable *self, guint width, guint column);
/* Prints the table and frees it. Unless it was made to fit, one that has headings and is too wide
 * for the terminal goes on below, with its first column again. */
void cli_table_print (CliTable *self, const char *indent);

/* For those who draw a table themselves. The headings are its first row. */
guint cli_table_count_rows (const CliTable *self);
guint cli_table_count_columns (const CliTable *self);
const char *cli_table_get_cell (const CliTable *self, guint row, guint column);
/* Each column's width. */
int *cli_table_measure (const CliTable *self);
void cli_table_free (CliTable *self);
