#include "gpu-listing-private.h"

#include <string.h>

typedef struct _Announcement
{
  struct _Announcement *outer;
  GListModel *model;
  GPtrArray *shown;
  GPtrArray *next; /* what a handler has changed the items to */
} Announcement;

static _Thread_local Announcement *innermost;

static Announcement *
find_announcement (GListModel *model)
{
  Announcement *announcement = innermost;

  while (announcement != NULL && announcement->model != model)
    announcement = announcement->outer;
  return announcement;
}

static void
emit_difference (GListModel *model, const GPtrArray *before, const GPtrArray *after)
{
  guint shorter = MIN (before->len, after->len);
  guint head = 0, tail = 0;

  while (head < shorter && before->pdata[head] == after->pdata[head])
    head++;
  while (head + tail < shorter
         && before->pdata[before->len - 1 - tail] == after->pdata[after->len - 1 - tail])
    tail++;

  if (head + tail < MAX (before->len, after->len))
    g_list_model_items_changed (model, head, before->len - head - tail, after->len - head - tail);
}

void
gpu_listing_announce (GListModel *model, GPtrArray *before, GPtrArray *after)
{
  Announcement *running = find_announcement (model);
  Announcement self = { innermost, model };

  if (running != NULL)
    {
      g_clear_pointer (&running->next, g_ptr_array_unref);
      running->next = g_ptr_array_ref (after);
      return;
    }

  self.shown = g_ptr_array_ref (before);
  self.next = g_ptr_array_ref (after);
  innermost = &self;
  while (self.next != NULL)
    {
      g_autoptr (GPtrArray) previous = self.shown;

      self.shown = g_steal_pointer (&self.next);
      emit_difference (model, previous, self.shown);
    }
  innermost = self.outer;
  g_ptr_array_unref (self.shown);
}

const GPtrArray *
gpu_listing_get_shown (GListModel *model, const GPtrArray *latest)
{
  const Announcement *running = find_announcement (model);

  return running != NULL ? running->shown : latest;
}

gpointer
gpu_listing_get_item (GListModel *model, const GPtrArray *latest, guint position)
{
  const GPtrArray *shown = gpu_listing_get_shown (model, latest);

  return position < shown->len ? g_object_ref (shown->pdata[position]) : NULL;
}

gboolean
gpu_listing_equal (const GPtrArray *a, const GPtrArray *b)
{
  return a->len == b->len
         && (a->len == 0 || memcmp (a->pdata, b->pdata, a->len * sizeof (gpointer)) == 0);
}

GPtrArray *
gpu_listing_copy_objects (const GPtrArray *objects)
{
  GPtrArray *copy = g_ptr_array_new_full (objects->len, g_object_unref);

  for (guint i = 0; i < objects->len; i++)
    g_ptr_array_add (copy, g_object_ref (objects->pdata[i]));
  return copy;
}
