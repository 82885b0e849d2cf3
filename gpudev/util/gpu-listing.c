#include "gpu-listing-private.h"

#include <string.h>

#include "gpu-final-private.h"
#include "gpu-lock-private.h"

enum
{
  PROP_ITEM_TYPE = 1,
  PROP_N_ITEMS,
};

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
  if (before->len != after->len)
    g_object_notify (G_OBJECT (model), "n-items");
}

void
gpu_listing_announce (gpointer listing, GPtrArray *before, GPtrArray *after)
{
  g_autoptr (GListModel) model = g_object_ref (listing); /* a handler may drop the last other one */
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

void
gpu_listing_set_items (gpointer listing, GPtrArray *items)
{
  GpuListing *self = listing;
  g_autoptr (GPtrArray) before = NULL;

  gpu_lock ();
  before = g_steal_pointer (&self->items);
  self->items = g_ptr_array_ref (items);
  gpu_unlock ();
  gpu_listing_announce (self, before, items);
}

GPtrArray *
gpu_listing_ref_items (gpointer listing)
{
  GpuListing *self = listing;
  GpuHotplug *hotplug = g_atomic_pointer_get (&self->hotplug);
  GPtrArray *items;

  if (hotplug != NULL)
    gpu_hotplug_catch_up (hotplug);

  gpu_lock ();
  items = g_ptr_array_ref (self->items);
  gpu_unlock ();
  return items;
}

GPtrArray *
gpu_listing_dup_items (gpointer listing)
{
  g_autoptr (GPtrArray) items = gpu_listing_ref_items (listing);

  return gpu_listing_copy_objects (items);
}

/* The latest items, unless this thread is still announcing others. */
static GPtrArray *
ref_shown (GListModel *model)
{
  const Announcement *running = find_announcement (model);

  return running != NULL ? g_ptr_array_ref (running->shown) : gpu_listing_ref_items (model);
}

static GType
get_item_type (GListModel *model)
{
  return ((GpuListing *) model)->item_type;
}

static guint
get_n_items (GListModel *model)
{
  g_autoptr (GPtrArray) shown = ref_shown (model);

  return shown->len;
}

static gpointer
get_item (GListModel *model, guint position)
{
  g_autoptr (GPtrArray) shown = ref_shown (model);

  return position < shown->len ? g_object_ref (shown->pdata[position]) : NULL;
}

void
gpu_listing_list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_ITEM_TYPE)
    g_value_set_gtype (value, get_item_type (G_LIST_MODEL (object)));
  else
    g_value_set_uint (value, get_n_items (G_LIST_MODEL (object)));
}

void
gpu_listing_finalize (GObject *object)
{
  g_ptr_array_unref (((GpuListing *) object)->items);
  G_OBJECT_CLASS (g_type_class_peek_static (G_TYPE_OBJECT))->finalize (object);
}

void
gpu_listing_class_install (GObjectClass *object_class)
{
  const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;

  object_class->get_property = get_property;
  object_class->finalize = gpu_listing_finalize;
  g_object_class_install_property (
      object_class, PROP_ITEM_TYPE,
      g_param_spec_gtype ("item-type", NULL, NULL, G_TYPE_OBJECT, flags));
  g_object_class_install_property (
      object_class, PROP_N_ITEMS,
      g_param_spec_uint ("n-items", NULL, NULL, 0, G_MAXUINT, 0, flags));
}

void
gpu_listing_set_up (gpointer listing, GType item_type)
{
  GpuListing *self = listing;

  self->item_type = item_type;
  self->items = g_ptr_array_new ();
}

typedef GObjectClass GpuListingClass;

static GType gpu_listing_get_type (void);

G_DEFINE_TYPE_EXTENDED (GpuListing, gpu_listing, G_TYPE_OBJECT, GPU_TYPE_FLAG_FINAL,
                        GPU_IMPLEMENT_LISTING)

static void
gpu_listing_class_init (GpuListingClass *klass)
{
  gpu_listing_class_install (klass);
}

static void
gpu_listing_init (GpuListing *self)
{
  gpu_listing_set_up (self, G_TYPE_OBJECT);
}

GpuListing *
gpu_listing_new (GType item_type)
{
  GpuListing *self = g_object_new (gpu_listing_get_type (), NULL);

  self->item_type = item_type;
  return self;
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
