/* Follows the cards, and decides when a tick is printed and when to end. */

#include "monitor.h"

#include <glib-unix.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "screen/screen.h"

/* How long a tick's output waits for a slow card. */
constexpr int STRAGGLER_MS = 500;

/* Nothing tells of a MIG instance that is made, so a divided card is scanned this often. */
constexpr int RESCAN_SECONDS = 5;

typedef struct
{
  CliView *view;
  GPtrArray *monitors;
  guint straggler_timeout;
  guint empty_timeout;
  guint ticks;
  CliScreen *screen; /* NULL for a log */
  gboolean over;
} Watch;

static void
draw (Watch *watch)
{
  if (watch->screen != NULL)
    cli_screen_draw (watch->screen);
  else
    cli_monitor_print (watch->view, watch->monitors, watch->ticks == 0);
  watch->over |= fflush (stdout) != 0;
}

static gboolean
print_tick (gpointer data)
{
  Watch *watch = data;

  g_clear_handle_id (&watch->straggler_timeout, g_source_remove);
  if (!watch->over)
    draw (watch);
  g_array_set_size (watch->view->events, 0);
  g_hash_table_remove_all (watch->view->reported);
  watch->over |= ++watch->ticks == watch->view->options->count;
  return G_SOURCE_REMOVE;
}

static void
on_sampled (GpuMonitor *monitor, Watch *watch)
{
  gboolean again = !g_hash_table_add (watch->view->reported, monitor);

  /* A card that comes round again, before the others have answered, does not wait for them. */
  if (g_hash_table_size (watch->view->reported) >= watch->monitors->len || again)
    print_tick (watch);
  else if (watch->straggler_timeout == 0)
    watch->straggler_timeout = g_timeout_add (STRAGGLER_MS, print_tick, watch);

  if (again)
    g_hash_table_add (watch->view->reported, monitor);
}

/* A card that comes later is read at once, between the others' ticks, and joins them at the next.
 */
static void
join_next_tick (GpuMonitor *monitor, Watch *watch)
{
  g_signal_handlers_disconnect_by_func (monitor, join_next_tick, watch);
  g_signal_connect (monitor, "sampled", G_CALLBACK (on_sampled), watch);
}

/* With no card, nothing else prints a tick. */
static gboolean
tick_without_cards (gpointer data)
{
  Watch *watch = data;

  print_tick (watch);
  watch->empty_timeout = g_timeout_add ((guint) (MAX (watch->view->options->interval, 1) * 1000),
                                        tick_without_cards, watch);
  return G_SOURCE_REMOVE;
}

static void
follow_cards (Watch *watch)
{
  g_autoptr (GPtrArray) before = watch->monitors;

  watch->monitors = cli_monitor_list (watch->view, before);
  if (watch->screen != NULL)
    cli_screen_follow (watch->screen, watch->monitors);
  for (guint i = 0; i < before->len; i++)
    if (!g_ptr_array_find (watch->monitors, before->pdata[i], NULL))
      {
        g_hash_table_remove (watch->view->reported, before->pdata[i]);
        g_hash_table_remove (watch->view->lookups, before->pdata[i]);
      }

  for (guint i = 0; i < watch->monitors->len; i++)
    if (!g_ptr_array_find (before, watch->monitors->pdata[i], NULL))
      {
        GpuMonitor *monitor = watch->monitors->pdata[i];
        GListModel *instances = gpu_card_get_instances (gpu_monitor_get_card (monitor));

        /* The first tick waits for the instances, which come with their card's first reading. */
        gboolean late =
            cli_monitor_is_nested (watch->view, monitor) ? watch->ticks > 0 : before->len > 0;

        g_signal_handlers_disconnect_by_data (instances, watch);
        g_signal_connect_swapped (instances, "items-changed", G_CALLBACK (follow_cards), watch);
        g_signal_connect (monitor, "sampled",
                          late ? G_CALLBACK (join_next_tick) : G_CALLBACK (on_sampled), watch);
        g_signal_connect (monitor, "event", G_CALLBACK (cli_notices_keep_event), watch->view);
        gpu_monitor_set_interval (monitor, watch->view->options->interval);
        gpu_monitor_start (monitor);
      }

  g_clear_handle_id (&watch->empty_timeout, g_source_remove);
  if (watch->monitors->len == 0)
    watch->empty_timeout = g_idle_add (tick_without_cards, watch);
}

static gboolean
look_for_instances (gpointer data)
{
  const GPtrArray *monitors = ((Watch *) data)->monitors;
  gboolean divided = FALSE;

  for (guint i = 0; i < monitors->len && !divided; i++)
    g_object_get (gpu_monitor_get_card (monitors->pdata[i]), "mig-enabled", &divided, NULL);
  if (divided)
    gpu_card_list_scan_async (gpu_card_list_get_default (), NULL, NULL, NULL);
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

void
cli_monitor_watch (CliView *view)
{
  g_autoptr (GHashTable) reported = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) events = cli_notices_new_events ();
  Watch watch = { view, g_ptr_array_new () };

  /* One write a frame, so that the terminal does not flicker. */
  static char buffer[1 << 16];

  setvbuf (stdout, buffer, _IOFBF, sizeof buffer);
  g_unix_signal_add (SIGINT, end_watch, &watch);
  g_unix_signal_add (SIGTERM, end_watch, &watch);
  g_unix_fd_add (STDOUT_FILENO, G_IO_ERR | G_IO_HUP, on_output_closed, &watch);

  if (view->full_screen)
    {
      g_unix_signal_add (SIGHUP, end_watch, &watch);
      watch.screen = cli_screen_new (view);
    }

  view->reported = reported;
  view->events = events;
  follow_cards (&watch);
  g_signal_connect_swapped (gpu_card_list_get_default (), "items-changed",
                            G_CALLBACK (follow_cards), &watch);
  if (cli_view_is_whole (view))
    g_timeout_add_seconds (RESCAN_SECONDS, look_for_instances, &watch);

  if (watch.screen != NULL)
    cli_screen_draw (watch.screen);
  while (!watch.over && (watch.screen == NULL || !cli_screen_is_over (watch.screen)))
    g_main_context_iteration (NULL, TRUE);

  g_clear_pointer (&watch.screen, cli_screen_free);
  g_ptr_array_unref (watch.monitors);
}
