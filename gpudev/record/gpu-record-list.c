#include "gpu-record-list-private.h"

#include "util/gpu-listing-private.h"
#include "util/gpu-lock-private.h"

struct _GpuRecordList
{
  GObject parent_instance;
  GType item_type;
  GPtrArray *items; /* under the lock */
};

static void gpu_record_list_list_model_init (GListModelInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (GpuRecordList, gpu_record_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL,
                                                      gpu_record_list_list_model_init))

static GType
gpu_record_list_get_item_type (GListModel *model)
{
  return GPU_RECORD_LIST (model)->item_type;
}

static guint
gpu_record_list_get_n_items (GListModel *model)
{
  GpuRecordList *self = GPU_RECORD_LIST (model);
  guint n_items;

  gpu_lock ();
  n_items = self->items->len;
  gpu_unlock ();
  return n_items;
}

static gpointer
gpu_record_list_get_item (GListModel *model, guint position)
{
  GpuRecordList *self = GPU_RECORD_LIST (model);
  gpointer item;

  gpu_lock ();
  item = position < self->items->len ? g_object_ref (self->items->pdata[position]) : NULL;
  gpu_unlock ();
  return item;
}

static void
gpu_record_list_list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = gpu_record_list_get_item_type;
  iface->get_n_items = gpu_record_list_get_n_items;
  iface->get_item = gpu_record_list_get_item;
}

static void
gpu_record_list_finalize (GObject *object)
{
  g_ptr_array_unref (GPU_RECORD_LIST (object)->items);
  G_OBJECT_CLASS (gpu_record_list_parent_class)->finalize (object);
}

static void
gpu_record_list_class_init (GpuRecordListClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gpu_record_list_finalize;
}

static void
gpu_record_list_init (GpuRecordList *self)
{
  self->items = g_ptr_array_new_with_free_func (g_object_unref);
}

GpuRecordList *
gpu_record_list_new (GType item_type)
{
  GpuRecordList *self = g_object_new (gpu_record_list_get_type (), NULL);

  self->item_type = item_type;
  return self;
}

void
gpu_record_list_append (GpuRecordList *self, const GPtrArray *items)
{
  GPtrArray *references = gpu_listing_copy_objects (items);
  guint position = self->items->len;

  gpu_lock ();
  g_ptr_array_extend_and_steal (self->items, references);
  gpu_unlock ();

  if (items->len > 0)
    g_list_model_items_changed (G_LIST_MODEL (self), position, 0, items->len);
}

void
gpu_record_list_remove (GpuRecordList *self, guint position)
{
  gpointer item;

  gpu_lock ();
  item = g_ptr_array_steal_index (self->items, position);
  gpu_unlock ();

  g_list_model_items_changed (G_LIST_MODEL (self), position, 1, 0);
  g_object_unref (item);
}

GPtrArray *
gpu_record_list_dup_items (GpuRecordList *self)
{
  GPtrArray *items;

  gpu_lock ();
  items = gpu_listing_copy_objects (self->items);
  gpu_unlock ();
  return items;
}
