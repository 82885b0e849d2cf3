#pragma once

#include <gpudev/attributes/gpu-attribute-info.h>

G_BEGIN_DECLS

#define GPU_TYPE_ATTRIBUTES (gpu_attributes_get_type ())

GPU_PUBLIC
G_DECLARE_INTERFACE (GpuAttributes, gpu_attributes, GPU, ATTRIBUTES, GObject)

GPU_PUBLIC GPtrArray *gpu_attributes_list (GpuAttributes *self);
GPU_PUBLIC const GpuAttributeInfo *gpu_attributes_find_info (GpuAttributes *self, const char *name);
GPU_PUBLIC gboolean gpu_attributes_has (GpuAttributes *self, const char *name);
GPU_PUBLIC gboolean gpu_attributes_query (GpuAttributes *self, const char *name, GValue *value,
                                          GError **error);
GPU_PUBLIC void gpu_attributes_lookup (GpuAttributes *self, const char *name, GValue *value);
GPU_PUBLIC GPtrArray *gpu_attributes_list_values (GpuAttributes *self, gboolean changing,
                                                  GPtrArray **names);
GPU_PUBLIC GArray *gpu_attributes_list_flat_values (GpuAttributes *self, gboolean changing,
                                                    GPtrArray **names);
GPU_PUBLIC char *gpu_attributes_query_text (GpuAttributes *self, const char *name, GError **error);
GPU_PUBLIC char *gpu_attributes_query_json (GpuAttributes *self, const char *name, GError **error);
GPU_PUBLIC char *gpu_attributes_format (GpuAttributes *self, const char *name);
GPU_PUBLIC char *gpu_attributes_format_label (GpuAttributes *self, const char *name);
GPU_PUBLIC char *gpu_attributes_to_string (GpuAttributes *self);
GPU_PUBLIC char *gpu_attributes_to_json (GpuAttributes *self);

GPU_PUBLIC GBinding *gpu_attributes_bind (GpuAttributes *self, const char *name, gpointer target,
                                          const char *property, const GValue *fallback,
                                          GError **error);
GPU_PUBLIC GBinding *gpu_attributes_bind_format (GpuAttributes *self, const char *name,
                                                 gpointer target, const char *property,
                                                 const char *fallback, GError **error);

G_END_DECLS
