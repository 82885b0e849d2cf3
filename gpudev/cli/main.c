#include "cli.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "util/gpu-nearest-private.h"
#include "util/gpu-text-private.h"

constexpr int USAGE_WIDTH = 22;

typedef struct
{
  const char *name, *arguments, *summary;
  int (*run) (const CliOptions *options, char **words);
  guint least, most;
  const char *options; /* the long names of those that it takes */
} Command;

static const Command commands[] = {
  { "list", "", "List the devices in a table", cli_list, 0, 0, "json from identify" },
  { "show", "[KEY]", "Show every attribute", cli_show, 0, 1, "json from" },
  { "get", "KEY NAME…", "Print bare values, for scripts", cli_get, 2, G_MAXUINT,
    "json from commands" },
  { "cards", "", "List the physical GPUs, loading no driver", cli_cards, 0, 0, "json from" },
  { "monitor", "[KEY…]", "Show live readings and processes", cli_monitor, 0, G_MAXUINT,
    "json once interval count fields csv commands" },
  { "fields", "", "List the names of readings and of a card's facts", cli_fields, 0, 0, "" },
  { "check", "[KEY…]", "Tell whether the cards are fit for work", cli_check, 0, G_MAXUINT,
    "json from count" },
  { "pick", "[REQUIREMENT…]", "Choose CUDA devices for a job", cli_pick, 0, G_MAXUINT,
    "json from count" },
  { "run", "[REQUIREMENT…] -- COMMAND…", "Run a job on CUDA devices of its own", cli_run, 0,
    G_MAXUINT, "count wait share" },
  { "topology", "", "Show how the cards are connected", cli_topology, 0, 0, "json from" },
  { "metrics", "", "Print one reading for Prometheus", cli_metrics, 0, 0, "output no-processes" },
  { "diff", "A B", "Show what differs between two snapshots", cli_diff, 2, 2,
    "json ignore exit-code" },
};

static const Command no_command = { "gpudev", "", NULL, cli_overview, 0, 0, "json from identify" };

static const char *no_words[] = { NULL };

static char *
describe_commands (void)
{
  GString *text =
      g_string_new ("Tell which GPUs this machine has, what they can do and what they "
                    "are doing.\nWith no command, list each card with its devices.\n\nCommands:");

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *usage = g_strjoin (" ", commands[i].name, commands[i].arguments, NULL);
      int room = USAGE_WIDTH - (int) g_utf8_strlen (usage, -1);

      g_string_append_printf (text, "\n  %s%s%*s%s", usage, room > 0 ? "" : "\n  ",
                              room > 0 ? room : USAGE_WIDTH, "", commands[i].summary);
    }
  return g_string_free (text, FALSE);
}

static const Command *
find_command (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (commands[i].name, name))
      return &commands[i];
  return NULL;
}

static int
refuse_command (const char *name)
{
  GpuNearest nearest = { name };
  g_autofree char *message = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    gpu_nearest_offer (&nearest, commands[i].name, NULL);
  message = gpu_nearest_finish (&nearest, "command");
  return cli_fail (CLI_USAGE, "%s", message);
}

static gboolean
was_given (const GOptionEntry *entry)
{
  return entry->arg == G_OPTION_ARG_NONE ? *(gboolean *) entry->arg_data
                                         : *(gpointer *) entry->arg_data != NULL;
}

static int
run_command (CliOptions *options, const GOptionEntry *entries, char **words)
{
  const char *name = *words != NULL ? *words++ : NULL;
  const Command *command = name != NULL ? find_command (name) : &no_command;
  guint n_words = g_strv_length (words);

  if (command == NULL)
    return refuse_command (name);
  for (; !g_str_equal (entries->long_name, G_OPTION_REMAINING); entries++)
    if (was_given (entries) && !gpu_text_has_word (command->options, entries->long_name))
      return cli_fail (CLI_USAGE, "“%s” does not take --%s", command->name, entries->long_name);
  if (n_words < command->least || n_words > command->most
      || (command->run == cli_run && *options->job == NULL))
    return cli_fail (CLI_USAGE, "“%s” takes %s", command->name,
                     *command->arguments != '\0' ? command->arguments : "no arguments");
  if (options->identify && !options->json)
    return cli_fail (CLI_USAGE, "--identify needs --json");

  options->registry = cli_open_registry (options->from);
  return options->registry != NULL ? command->run (options, words) : CLI_FAILED;
}

static void
clear_options (CliOptions *options)
{
  g_free (options->from);
  g_free (options->output);
  g_free (options->fields);
  g_strfreev (options->ignore);
  g_clear_object (&options->registry);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CliOptions, clear_options)

/* Ends the arguments before the first "--", and returns those after it, which GOption would not
 * tell from the others. */
static char **
cut_at_dashes (int *argc, char **argv)
{
  for (int i = 1; i < *argc; i++)
    if (g_str_equal (argv[i], "--"))
      {
        argv[i] = NULL;
        *argc = i;
        return argv + i + 1;
      }
  return (char **) no_words;
}

/* For any command but “run”, "--" only ends the options. */
static GStrv
gather_words (CliOptions *options, GStrv words)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  for (guint i = 0; words != NULL && words[i] != NULL; i++)
    g_strv_builder_add (builder, words[i]);
  if (words == NULL || g_strcmp0 (words[0], "run") != 0)
    {
      for (guint i = 0; options->job[i] != NULL; i++)
        g_strv_builder_add (builder, options->job[i]);
      options->job = (char **) no_words;
    }
  return g_strv_builder_end (builder);
}

static int
run (int argc, char **argv, void (*first_pipe_handler) (int))
{
  g_autofree char *interval = NULL;
  g_autofree char *count = NULL;
  g_auto (GStrv) words = NULL;
  g_auto (GStrv) all_words = NULL;
  g_auto (CliOptions) options = { .interval = 1,
                                  .job = cut_at_dashes (&argc, argv),
                                  .first_pipe_handler = first_pipe_handler };
  gboolean version = FALSE;
  const GOptionEntry entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print JSON; alone, the snapshot", NULL },
    { "from", 0, 0, G_OPTION_ARG_FILENAME, &options.from,
      "Read this snapshot, or with - standard input", "FILE" },
    { "identify", 0, 0, G_OPTION_ARG_NONE, &options.identify,
      "Put the host name and serial numbers in the snapshot", NULL },
    { "once", 0, 0, G_OPTION_ARG_NONE, &options.once, "monitor: print one reading", NULL },
    { "interval", 0, 0, G_OPTION_ARG_FILENAME, &interval,
      "monitor: the seconds between readings (1)", "S" },
    { "fields", 0, 0, G_OPTION_ARG_FILENAME, &options.fields,
      "monitor: read and print only these attributes", "A,B" },
    { "csv", 0, 0, G_OPTION_ARG_NONE, &options.csv, "monitor: print CSV", NULL },
    { "commands", 0, 0, G_OPTION_ARG_NONE, &options.commands,
      "monitor, get: print the processes' command lines", NULL },
    { "output", 0, 0, G_OPTION_ARG_FILENAME, &options.output,
      "metrics: replace this file, atomically", "FILE" },
    { "no-processes", 0, 0, G_OPTION_ARG_NONE, &options.no_processes,
      "metrics: leave out each process's series", NULL },
    { "count", 'n', 0, G_OPTION_ARG_FILENAME, &count,
      "pick, run, check: this many GPUs; monitor: readings", "N" },
    { "wait", 0, 0, G_OPTION_ARG_NONE, &options.wait, "run: wait until enough devices are free",
      NULL },
    { "share", 0, 0, G_OPTION_ARG_NONE, &options.share, "run: also take devices that processes use",
      NULL },
    { "ignore", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.ignore,
      "diff: leave out this attribute; may be repeated", "NAME" },
    { "exit-code", 0, 0, G_OPTION_ARG_NONE, &options.exit_code,
      "diff: exit with 1 if the snapshots differ", NULL },
    { "version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &words, NULL, "[COMMAND]" },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_autofree char *summary = describe_commands ();
  g_autoptr (GError) error = NULL;
  char *end = "";
  guint64 number = 0;

  g_option_context_set_summary (context, summary);
  g_option_context_set_description (
      context, "A KEY is cuda:N, cl:N, vk:N, a card's number, an id, a UUID, a PCI address or\n"
               "a device node.\n"
               "A NAME is an attribute's, or the vendor's constant for it; see “fields”.\n"
               "A REQUIREMENT is NAME OP VALUE, where OP is =, !=, <, <=, > or >=. Quote it:\n"
               "'memory-free>=40GiB' 'compute-capability>=8.0' 'uuid!=GPU-…'");
  g_option_context_add_main_entries (context, entries, NULL);
  if (!g_option_context_parse (context, &argc, &argv, &error))
    return cli_fail (CLI_USAGE, "%s", error->message);

  if (version)
    {
      puts ("gpudev " GPU_VERSION);
      return CLI_OK;
    }

  /* Not G_OPTION_ARG_DOUBLE, which lets "nan" through. */
  if (interval != NULL)
    options.interval = g_strtod (interval, &end);
  if (*end != '\0' || !(options.interval >= 0.001 && options.interval <= 86400))
    return cli_fail (CLI_USAGE, "--interval takes seconds from 0.001 to 86400, not “%s”", interval);

  if (count != NULL && !g_ascii_string_to_unsigned (count, 10, 1, G_MAXINT, &number, NULL))
    return cli_fail (CLI_USAGE, "--count takes a whole number from 1, not “%s”", count);

  options.count = (guint) number;
  all_words = gather_words (&options, words);
  return run_command (&options, entries, all_words);
}

/* A reader that has had enough is no failure. */
static volatile sig_atomic_t pipe_closed;

static void
note_closed_pipe (int number)
{
  pipe_closed = TRUE;
}

int
main (int argc, char **argv)
{
  void (*first_pipe_handler) (int) = signal (SIGPIPE, note_closed_pipe);
  int status;

  setlocale (LC_ALL, "");
  g_log_writer_default_set_use_stderr (TRUE);
  status = run (argc, argv, first_pipe_handler);

  if ((fflush (stdout) != 0 || ferror (stdout)) && !pipe_closed)
    return cli_fail (CLI_FAILED, "the output could not be written: %s", g_strerror (errno));
  return status;
}
