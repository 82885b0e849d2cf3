#include "server.h"

#include <poll.h>
#include <string.h>

#include "probe/pipe/gpu-codec-private.h"
#include "station.h"

/* One monitor. It has one question at most, and is answered only once it has taken the last answer.
 * So a caller that stops reading costs one reading's memory, and its card is not read. */
typedef struct
{
  GpuPipe pipe;
  Station *station; /* NULL until the target has come */
  gboolean asking;
  guint tag;
  gint64 due;
} Client;

typedef struct
{
  Loop *loop;
  Pool *pool;
  GPtrArray *clients;
  GHashTable *stations; /* from each to the number of its clients */
} Server;

static void
count_client (Server *self, Station *station, int change)
{
  int count = GPOINTER_TO_INT (g_hash_table_lookup (self->stations, station));

  g_hash_table_insert (self->stations, station, GINT_TO_POINTER (count + change));
}

/* Takes the target. */
static Station *
obtain_station (Server *self, GpuRecord *target)
{
  GHashTableIter iter;
  gpointer station;

  g_hash_table_iter_init (&iter, self->stations);
  while (g_hash_table_iter_next (&iter, &station, NULL))
    if (gpu_record_equal (station_get_target (station), target))
      {
        gpu_record_free (target);
        return station;
      }
  return station_new (target, self->pool, self->loop);
}

/* Returns FALSE for a frame that has no place here. */
static gboolean
handle_frame (Server *self, Client *client, const GpuFrame *frame)
{
  GpuRecord *target;

  if (client->station == NULL)
    {
      if ((target = gpu_codec_parse_target (frame)) == NULL)
        return FALSE;

      client->station = obtain_station (self, target);
      count_client (self, client->station, 1);
      return TRUE;
    }

  if (frame->type != GPU_FRAME_ASK || frame->size != sizeof client->due)
    return FALSE;

  /* A reading from before the question is never the answer. */
  memcpy (&client->due, frame->payload, frame->size);
  client->due = MAX (client->due, g_get_monotonic_time ());
  client->tag = frame->tag;
  client->asking = TRUE;
  return TRUE;
}

/* Returns FALSE if the client has gone. */
static gboolean
listen_to_client (Server *self, Client *client)
{
  GpuPipeStatus status;
  GpuFrame frame;

  while ((status = gpu_pipe_receive (&client->pipe, &frame)) == GPU_PIPE_FRAME)
    if (!handle_frame (self, client, &frame))
      return FALSE;
  return status == GPU_PIPE_WAITING && gpu_pipe_flush (&client->pipe);
}

static void
remove_client (Server *self, guint position)
{
  g_autofree Client *client = g_ptr_array_steal_index_fast (self->clients, position);

  if (client->station != NULL)
    count_client (self, client->station, -1);
  gpu_pipe_close (&client->pipe);
}

static void
accept_client (Server *self)
{
  Client *client;
  int fd;

  if (!gpu_pipe_take_over (GPU_PIPE_FD, &fd) || fd < 0)
    return;

  client = g_new0 (Client, 1);
  client->pipe = gpu_pipe_open (fd, FALSE);
  g_ptr_array_add (self->clients, client);
}

/* Answers the client if that is possible now, and says what it waits for. */
static void
serve_client (Server *self, Client *client, gint64 now)
{
  if (client->asking && client->due > now)
    loop_wake_at (self->loop, client->due);
  else if (client->asking && !gpu_pipe_has_unsent (&client->pipe)
           && station_answer (client->station, client->due, &client->pipe, client->tag))
    {
      client->asking = FALSE;
      gpu_pipe_flush (&client->pipe);
    }

  loop_watch (self->loop, client->pipe.fd,
              POLLIN | (gpu_pipe_has_unsent (&client->pipe) ? POLLOUT : 0));
}

/* A station with a read in flight stays until that ends, to learn whether its thread is stuck. */
static gboolean
watch_or_free_station (gpointer station, gpointer n_clients, gpointer data)
{
  gboolean needed = n_clients != NULL || station_is_reading (station);

  if (needed)
    station_watch (station);
  else
    station_free (station);
  return !needed;
}

static void
attend_station (gpointer station, gpointer n_clients, gpointer data)
{
  station_attend (station);
}

static void
free_station (gpointer station, gpointer n_clients, gpointer data)
{
  station_free (station);
}

/* Returns FALSE when the caller has gone, or needs no more readings. */
static gboolean
step (Server *self)
{
  gint64 now = g_get_monotonic_time ();

  for (guint i = 0; i < self->clients->len; i++)
    serve_client (self, self->clients->pdata[i], now);
  g_hash_table_foreach_remove (self->stations, watch_or_free_station, NULL);
  pool_watch (self->pool);
  loop_watch (self->loop, GPU_PIPE_FD, POLLIN);

  if (!loop_wait (self->loop))
    return FALSE;

  pool_attend (self->pool);
  g_hash_table_foreach (self->stations, attend_station, NULL);
  for (guint i = self->clients->len; i-- > 0;)
    {
      Client *client = self->clients->pdata[i];

      if (loop_is_ready (self->loop, client->pipe.fd) && !listen_to_client (self, client))
        remove_client (self, i);
    }
  if (loop_is_ready (self->loop, GPU_PIPE_FD))
    accept_client (self);
  return TRUE;
}

void
server_run (Loop *loop)
{
  g_autoptr (GPtrArray) clients = g_ptr_array_new ();
  g_autoptr (GHashTable) stations = g_hash_table_new (NULL, NULL);
  Server self = { loop, pool_new (loop), clients, stations };

  while (step (&self))
    continue;

  g_hash_table_foreach (stations, free_station, NULL);
  pool_end (self.pool);
}
