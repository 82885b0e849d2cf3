/* gpudev cards and gpudev monitor. */

#include "cli.h"

#include <glib-unix.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* How long a tick's output waits for a slow card. */
#define STRAGGLER_MS 500

#define NO_CARDS "The kernel shows no GPU.\n"

typedef struct
{
  const CliOptions *options;
  GPtrArray *monitors;
  GHashTable *reported; /* the monitors that have sampled since the last output */
  guint straggler_timeout;
  guint ticks;
  gboolean over;
} Watch;

int
cli_cards (const CliOptions *options, char **words)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());
  CliTable *table;

  if (options->json)
    cli_print_json_list ("", "cards", cards);
  else if (cards->len == 0)
    cli_print (NO_CARDS);
  if (options->json || cards->len == 0)
    return CLI_OK;

  table = cli_table_new ("CARD\tNAME\tKIND\tMODEL\tDRIVER\tSTATE\tLINK\tNODE", 0);
  for (guint i = 0; i < cards->len; i++)
    {
      gpointer card = cards->pdata[i];
      g_autofree char *speed = gpu_attributes_format (card, "link-speed");
      g_autofree char *width = gpu_attributes_format (card, "link-width");

      cli_table_add_attributes (table, card, "id name kind");
      cli_table_take (table, gpu_attributes_has (card, "vendor-id")
                                 ? g_strdup_printf ("%04x:%04x", gpu_card_get_vendor_id (card),
                                                    gpu_card_get_device_id (card))
                                 : g_strdup ("-"));
      cli_table_add_attributes (table, card, "kernel-driver power-state");
      cli_table_take (table,
                      speed && width ? g_strconcat (speed, " x", width, NULL) : g_strdup ("-"));
      cli_table_add_attributes (table, card, "render-node");
    }
  cli_table_print (table, "");
  return CLI_OK;
}

static void
print_processes (const GPtrArray *monitors, guint room)
{
  CliTable *table = NULL;
  guint count = 0;

  for (guint i = 0; i < monitors->len; i++)
    {
      GListModel *processes = gpu_monitor_get_processes (monitors->pdata[i]);

      for (guint j = 0; j < g_list_model_get_n_items (processes); j++)
        {
          g_autoptr (GpuProcess) process = g_list_model_get_item (processes, j);

          if (++count > room)
            continue;
          if (table == NULL)
            table = cli_table_new ("CARD\tPID\tLOAD\tMEMORY\tPROCESS", 0);
          cli_table_add_attributes (table, monitors->pdata[i], "id");
          cli_table_add_attributes (table, process, "pid utilization memory-used name");
        }
    }

  if (table != NULL)
    {
      cli_print ("\n");
      cli_table_print (table, "");
    }
  if (count > room)
    cli_print ("… and %u more\n", count - room);
}

static void
print_readings (const GPtrArray *monitors, guint process_room)
{
  CliTable *table;

  if (monitors->len == 0)
    {
      cli_print (NO_CARDS);
      return;
    }

  table = cli_table_new ("CARD\tSTATE\tLOAD\tUSED\tMEMORY\tTEMP\tPOWER\tCLOCK\tFAN\tNAME", 0);
  for (guint i = 0; i < monitors->len; i++)
    {
      gpointer monitor = monitors->pdata[i];

      cli_table_add_attributes (table, monitor, "id");
      cli_table_take (table, gpu_monitor_get_resting (monitor) ? g_strdup ("resting")
                                                               : cli_format (monitor, "state"));
      cli_table_add_attributes (table, monitor,
                                "utilization memory-used memory-total temperature power clock-hz");
      cli_table_add_attributes (
          table, monitor, gpu_attributes_has (monitor, "fan-rpm") ? "fan-rpm name" : "fan name");
    }
  cli_table_print (table, "");

  for (guint i = 0; i < monitors->len; i++)
    if (gpu_monitor_get_problem (monitors->pdata[i]) != NULL)
      {
        g_autofree char *message =
            cli_format (gpu_monitor_get_problem (monitors->pdata[i]), "message");

        cli_print_styled (CLI_YELLOW, "%s", message);
        cli_print ("\n");
      }
  print_processes (monitors, process_room);
}

static void
print_json (const GPtrArray *monitors)
{
  gint64 now = g_get_real_time () / 1000;
  g_autofree char *time =
      g_strdup_printf ("\"time\":%" G_GINT64_FORMAT ".%03d,", now / 1000, (int) (now % 1000));

  cli_print_json_list (time, "cards", monitors);
}

static void
redraw (const Watch *watch)
{
  struct winsize size = { 0 };
  int room;

  ioctl (STDOUT_FILENO, TIOCGWINSZ, &size);
  room = (size.ws_row ?: 24) - 2 * (int) watch->monitors->len - 5;

  /* Home, clear, and no wrapping for this frame. */
  cli_print ("\033[H\033[J\033[?7l");
  print_readings (watch->monitors, MAX (room, 1));
  cli_print ("\033[?7h");
}

static gboolean
print_tick (gpointer data)
{
  Watch *watch = data;

  g_clear_handle_id (&watch->straggler_timeout, g_source_remove);
  g_hash_table_remove_all (watch->reported);

  if (watch->options->json)
    print_json (watch->monitors);
  else if (cli_on_terminal ())
    redraw (watch);
  else
    {
      cli_print ("%s", watch->ticks++ > 0 ? "\n" : "");
      print_readings (watch->monitors, G_MAXUINT);
    }

  watch->over |= fflush (stdout) != 0;
  return G_SOURCE_REMOVE;
}

static void
on_sampled (GpuMonitor *monitor, Watch *watch)
{
  gboolean again = !g_hash_table_add (watch->reported, monitor);

  /* A card that comes round again, before the others have answered, does not wait for them. */
  if (g_hash_table_size (watch->reported) >= watch->monitors->len || again)
    print_tick (watch);
  else if (watch->straggler_timeout == 0)
    watch->straggler_timeout = g_timeout_add (STRAGGLER_MS, print_tick, watch);

  if (again)
    g_hash_table_add (watch->reported, monitor);
}

static void
on_cards_changed (GListModel *cards, guint position, guint removed, guint added, Watch *watch)
{
  g_hash_table_remove_all (watch->reported);
  g_ptr_array_remove_range (watch->monitors, position, removed);

  for (guint i = position; i < position + added; i++)
    {
      g_autoptr (GpuCard) card = g_list_model_get_item (cards, i);
      GpuMonitor *monitor = gpu_monitor_new (card);

      g_ptr_array_insert (watch->monitors, (int) i, monitor);
      g_signal_connect (monitor, "sampled", G_CALLBACK (on_sampled), watch);
      gpu_monitor_set_interval (monitor, watch->options->interval);
      gpu_monitor_start (monitor);
    }
}

static gboolean
tick_without_cards (gpointer data)
{
  if (((Watch *) data)->monitors->len == 0)
    print_tick (data);
  return G_SOURCE_CONTINUE;
}

static gboolean
end_watch (gpointer data)
{
  ((Watch *) data)->over = TRUE;
  return G_SOURCE_CONTINUE;
}

static gboolean
on_output_closed (int fd, GIOCondition condition, gpointer data)
{
  return end_watch (data);
}

static void
watch_cards (const CliOptions *options)
{
  GListModel *cards = G_LIST_MODEL (gpu_card_list_get_default ());
  g_autoptr (GPtrArray) monitors = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GHashTable) reported = g_hash_table_new (NULL, NULL);
  Watch watch = { options, monitors, reported };

  /* One write a frame, so that the terminal does not flicker. */
  static char buffer[1 << 16];

  setvbuf (stdout, buffer, _IOFBF, sizeof buffer);
  signal (SIGPIPE, SIG_IGN);
  g_unix_signal_add (SIGINT, end_watch, &watch);
  g_unix_signal_add (SIGTERM, end_watch, &watch);
  g_unix_fd_add (STDOUT_FILENO, G_IO_ERR | G_IO_HUP, on_output_closed, &watch);
  g_timeout_add ((guint) (MAX (options->interval, 1) * 1000), tick_without_cards, &watch);

  g_signal_connect (cards, "items-changed", G_CALLBACK (on_cards_changed), &watch);
  on_cards_changed (cards, 0, 0, g_list_model_get_n_items (cards), &watch);
  tick_without_cards (&watch);

  while (!watch.over)
    g_main_context_iteration (NULL, TRUE);
}

int
cli_monitor (const CliOptions *options, char **words)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());
  g_autoptr (GPtrArray) monitors =
      options->once ? cli_sample_cards (cards, GPU_READINGS_BASIC | GPU_READINGS_PROCESSES) : NULL;

  if (monitors == NULL)
    watch_cards (options);
  else if (options->json)
    print_json (monitors);
  else
    print_readings (monitors, G_MAXUINT);
  return CLI_OK;
}
