#pragma once

#include <gio/gio.h>

/* Emits the one change that leads from a list model's old items to its new, if they differ. */
static inline void
gpu_list_emit_difference (GListModel *model, const GPtrArray *before, const GPtrArray *after)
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

/* A new array with a reference to each object, which it drops when it is freed. */
static inline GPtrArray *
gpu_list_copy_objects (const GPtrArray *objects)
{
  GPtrArray *copy = g_ptr_array_new_full (objects->len, g_object_unref);

  for (guint i = 0; i < objects->len; i++)
    g_ptr_array_add (copy, g_object_ref (objects->pdata[i]));
  return copy;
}
