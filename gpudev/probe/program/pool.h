#pragma once

#include "worker.h"

/* The workers that read cards. Cards that need the same library, or none, share one. */
typedef struct _Pool Pool;

typedef struct
{
  Worker *worker;
  char *library;
  gboolean shared; /* whether further cards may join it */
  guint n_cards;
  gint64 kill_time; /* once it has no cards, when it must have left; else 0 */
  char *end;        /* how it ended; NULL while it runs */
} Reader;

Pool *pool_new (Loop *loop);

/* Gives a card a thread, and sets @pipe to the supervisor's end of it. A card that has failed goes
 * @alone, so that it can't take others down again. Returns NULL, with errno set, on failure. */
Reader *pool_join (Pool *self, const char *library, gboolean alone, GpuPipe *pipe);
void pool_leave (Reader *reader);

/* Before and after each wait of the loop. */
void pool_watch (Pool *self);
void pool_attend (Pool *self);

void pool_end (Pool *self);
