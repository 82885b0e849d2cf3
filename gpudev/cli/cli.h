#pragma once

#include <gpudev/gpudev.h>

enum
{
  CLI_OK = 0,
  CLI_FAILED = 1,
  CLI_USAGE = 2,
};

typedef struct
{
  gboolean json;
  gboolean once;
  gboolean csv;
  gboolean identify;
  gboolean exit_code;
  char *from;
  char *output;
  char *fields;
  GStrv ignore; /* NULL if not given */
  guint count;  /* 0 if not given */
  double interval;
} CliOptions;

/* A command gets the words after its name, in the number that it asked for. */
int cli_overview (const CliOptions *options, char **words);
int cli_list (const CliOptions *options, char **words);
int cli_show (const CliOptions *options, char **words);
int cli_get (const CliOptions *options, char **words);
int cli_diff (const CliOptions *options, char **words);
int cli_cards (const CliOptions *options, char **words);
int cli_monitor (const CliOptions *options, char **words);
int cli_metrics (const CliOptions *options, char **words);
int cli_check (const CliOptions *options, char **words);
int cli_pick (const CliOptions *options, char **words);
int cli_topology (const CliOptions *options, char **words);

/* Those that may hide hardware, or all. */
void cli_print_problems (GpuRegistry *registry, gboolean all);

/* The snapshot's cards or this machine's, unscanned, with a reference. NULL after an error, which
 * has been printed. */
GpuCardList *cli_open_cards (const CliOptions *options);

/* Takes one reading of each card, side by side. Returns the monitors. */
GPtrArray *cli_sample_cards (const GPtrArray *cards, GpuReadings readings);

/* Output. All text is UTF-8, whatever the locale. */

typedef enum
{
  CLI_BOLD,
  CLI_DIM,
  CLI_RED,
  CLI_GREEN,
  CLI_YELLOW,
} CliStyle;

void cli_print (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* In colour on a terminal, unless NO_COLOR is set. */
void cli_print_styled (CliStyle style, const char *format, ...) G_GNUC_PRINTF (2, 3);
gboolean cli_on_terminal (void);

/* Prints the message on stderr, and returns the status. */
int cli_fail (int status, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Prints the objects as {"KEY": [...]} on one line, with further members before that. */
void cli_print_json_list (const char *members, const char *key, const GPtrArray *objects);

/* The attribute for people, or a dash where it is missing. */
char *cli_format (gpointer object, const char *name);

typedef struct _CliTable CliTable;

/* The headings are separated by tabs. With NULL for them, the table has @n_columns and none. */
CliTable *cli_table_new (const char *headings, guint n_columns);
void cli_table_take (CliTable *self, char *cell);
/* Adds a cell for each of the attributes, whose names are separated by spaces. */
void cli_table_add_attributes (CliTable *self, gpointer object, const char *names);
/* Prints the table and frees it. */
void cli_table_print (CliTable *self, const char *indent);
