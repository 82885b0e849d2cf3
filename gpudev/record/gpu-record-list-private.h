#pragma once

#include <gio/gio.h>

/* A list model of record objects. One thread changes it, and any thread may take a copy. */
G_DECLARE_FINAL_TYPE (GpuRecordList, gpu_record_list, GPU, RECORD_LIST, GObject)

GpuRecordList *gpu_record_list_new (GType item_type);

/* Both emit items-changed. The first takes a reference to each item. */
void gpu_record_list_append (GpuRecordList *self, const GPtrArray *items);
void gpu_record_list_remove (GpuRecordList *self, guint position);

GPtrArray *gpu_record_list_dup_items (GpuRecordList *self);
