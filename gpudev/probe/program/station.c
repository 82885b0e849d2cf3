#include "station.h"

#include <errno.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "probe/pipe/gpu-codec-private.h"
#include "sources/gpu-card-reader-private.h"
#include "sources/gpu-share-private.h"

/* One monitor. It is answered only once it has taken the last answer. So a caller that stops
 * reading costs one reading's memory, and its card is not read. */
typedef struct
{
  GpuPipe pipe;
  GpuQuestion question;
  guint tag;
  gint64 answer_time; /* of the last answer to this question, or 0 */
  gboolean deferred;  /* it waits for the second sample of a rate */
  GpuRates *rates;
} Client;

typedef struct
{
  GpuPipe *guard;
  int timer;
  gint64 timeout;
  gint64 limit;     /* as the guard was last told */
  gboolean patient; /* whether a monitor that this read is for is so */
  GpuCardReader *reader;
  GPtrArray *clients;
} Station;

void
station_set_timer (int timer, gint64 delay)
{
  struct itimerspec setting = { .it_value = { delay / G_USEC_PER_SEC,
                                              delay % G_USEC_PER_SEC * 1000 } };

  timerfd_settime (timer, 0, &setting, NULL);
}

static void
begin_work (gboolean starting, gpointer data)
{
  Station *self = data;
  gint64 limit =
      starting || self->patient ? self->timeout : MIN (self->timeout, GPU_PIPE_READ_LIMIT);

  station_set_timer (self->timer, MIN (limit, STATION_SLOW));
  if (limit != self->limit)
    gpu_pipe_send (self->guard, GPU_FRAME_LIMIT, 0, &limit, sizeof limit);
  self->limit = limit;
}

static void
free_client (gpointer data)
{
  Client *client = data;

  gpu_pipe_close (&client->pipe);
  gpu_rates_free (client->rates);
  g_free (client);
}

/* Returns FALSE if the guard has closed its pipe. */
static gboolean
accept_client (Station *self)
{
  Client *client;
  int fd;

  if (!gpu_pipe_take_over (self->guard->fd, &fd))
    return FALSE;
  if (fd < 0)
    return gpu_pipe_send (self->guard, GPU_FRAME_FAILED, EMFILE, NULL, 0);

  client = g_new (Client, 1);
  *client = (Client){ gpu_pipe_open (fd, FALSE), { .due = GPU_NEVER }, .rates = gpu_rates_new () };
  g_ptr_array_add (self->clients, client);
  return TRUE;
}

/* Returns FALSE if the client has gone. */
static gboolean
listen_to_client (Client *client)
{
  GpuPipeStatus status;
  GpuFrame frame;

  while ((status = gpu_pipe_receive (&client->pipe, &frame)) == GPU_PIPE_FRAME)
    {
      if (!gpu_codec_parse_question (&frame, &client->question))
        return FALSE;
      client->tag = frame.tag;
      client->answer_time = 0;
      client->deferred = FALSE;
    }
  return status == GPU_PIPE_WAITING && gpu_pipe_flush (&client->pipe);
}

/* Returns FALSE when the station is to end. */
static gboolean
wait_and_listen (Station *self, GpuWait *wait)
{
  gpu_wait_reset (wait);
  gpu_wait_add_fd (wait, self->guard->fd, G_IO_IN);
  for (guint i = 0; i < self->clients->len; i++)
    {
      const Client *client = self->clients->pdata[i];
      gboolean sending = gpu_pipe_has_unsent (&client->pipe);

      gpu_wait_add_fd (wait, client->pipe.fd, G_IO_IN | (sending ? G_IO_OUT : 0));
      gpu_wait_add_time (wait, sending ? GPU_NEVER : client->question.due);
    }

  gpu_wait_block (wait);

  for (guint i = self->clients->len; i-- > 0;)
    {
      Client *client = self->clients->pdata[i];

      if (gpu_wait_get_events (wait, client->pipe.fd) != 0 && !listen_to_client (client))
        g_ptr_array_remove_index_fast (self->clients, i);
    }
  return gpu_wait_get_events (wait, self->guard->fd) == 0 || accept_client (self);
}

static gboolean
is_due (const Client *client, gint64 now)
{
  return client->question.due <= now && !gpu_pipe_has_unsent (&client->pipe);
}

static void
skip_tick_if_behind (Client *client, gint64 now)
{
  if (!is_due (client, now) || client->answer_time == 0 || !gpu_pipe_has_unread (&client->pipe))
    return;

  gpu_question_advance (&client->question, now);
  if (now - client->answer_time > GPU_QUESTION_MAX_AGE)
    client->question.due = GPU_NEVER;
}

/* Adds up what is to be read now. Returns the number of clients that it is for. */
static guint
gather_wants (Station *self, gint64 now, GpuWants *wants)
{
  guint n_due = 0;

  for (guint i = 0; i < self->clients->len; i++)
    {
      Client *client = self->clients->pdata[i];

      skip_tick_if_behind (client, now);
      if (is_due (client, now))
        {
          gpu_wants_add (wants, &client->question.wants);
          n_due++;
        }

      /* These hold between its readings too. */
      wants->flags |= client->question.wants.flags & GPU_READINGS_ANY_EVENTS;
      wants->keeps_awake |= client->question.wants.keeps_awake;
    }
  return n_due;
}

/* Takes the reading. */
static void
answer (Client *client, GpuReading *reading)
{
  gpu_share_reading (reading, &client->question.wants, client->rates);

  client->deferred = reading->partial && client->question.period == 0 && !client->deferred;
  if (client->deferred)
    client->question.due = reading->finished + GPU_RATE_SPAN;
  else
    {
      client->answer_time = reading->finished;
      gpu_question_advance (&client->question, reading->finished);
      gpu_codec_put_reading (&client->pipe, client->tag, reading);
      gpu_pipe_flush (&client->pipe);
    }
  gpu_reading_free (reading);
}

/* Returns FALSE if the card has moved to another worker. */
static gboolean
serve (Station *self)
{
  gint64 now = g_get_monotonic_time ();
  GpuWants wants = {};
  guint n_due = gather_wants (self, now, &wants);
  g_autoptr (GpuReading) reading = NULL;
  const char *library;

  if (n_due == 0)
    return TRUE;

  self->patient = wants.patient;
  begin_work (FALSE, self);
  reading = gpu_card_reader_read (self->reader, &wants, &library);
  if (reading == NULL)
    {
      gpu_pipe_send (self->guard, GPU_FRAME_MOVED, 0, library, strlen (library ?: ""));
      return FALSE;
    }

  for (guint i = 0; i < self->clients->len; i++)
    if (is_due (self->clients->pdata[i], now))
      answer (self->clients->pdata[i],
              --n_due > 0 ? gpu_reading_copy (reading) : g_steal_pointer (&reading));
  station_set_timer (self->timer, 0);
  return TRUE;
}

void
station_run (GpuPipe *guard)
{
  g_autoptr (GPtrArray) clients = g_ptr_array_new_with_free_func (free_client);
  g_autoptr (GpuRecord) target = NULL;
  g_auto (GpuWait) wait = gpu_wait_make ();
  Station self = { guard, .clients = clients };
  GpuFrame frame;

  if (gpu_pipe_receive (guard, &frame) != GPU_PIPE_FRAME
      || (target = gpu_codec_parse_target (&frame)) == NULL
      || !gpu_pipe_take_over (guard->fd, &self.timer))
    return;

  if (self.timer < 0)
    gpu_pipe_send (guard, GPU_FRAME_FAILED, EMFILE, NULL, 0);
  station_set_timer (self.timer, 0);
  self.timeout = (gint64) gpu_record_get_uint (target, GPU_TARGET_ROW_TIMEOUT);
  self.reader = gpu_card_reader_new (target, begin_work, &self);

  while (wait_and_listen (&self, &wait) && serve (&self))
    continue;

  gpu_card_reader_free (self.reader);
  close (self.timer);
}
