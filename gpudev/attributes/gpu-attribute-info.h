#pragma once

#include <gpudev/gpu-enums.h>

G_BEGIN_DECLS

#define GPU_TYPE_ATTRIBUTE_INFO (gpu_attribute_info_get_type ())

typedef struct _GpuAttributeInfo GpuAttributeInfo;

GPU_PUBLIC GType gpu_attribute_info_get_type (void);
GPU_PUBLIC const GpuAttributeInfo *gpu_attribute_info_find (const char *name, GError **error);
GPU_PUBLIC const char *gpu_attribute_info_get_name (const GpuAttributeInfo *self);
GPU_PUBLIC const char *gpu_attribute_info_get_label (const GpuAttributeInfo *self);
GPU_PUBLIC const char *gpu_attribute_info_get_constant (const GpuAttributeInfo *self);
GPU_PUBLIC const char *gpu_attribute_info_get_unit (const GpuAttributeInfo *self);
GPU_PUBLIC const char *gpu_attribute_info_get_group (const GpuAttributeInfo *self);
GPU_PUBLIC const char *gpu_attribute_info_get_group_label (const GpuAttributeInfo *self);
GPU_PUBLIC const char *gpu_attribute_info_get_description (const GpuAttributeInfo *self);
GPU_PUBLIC const char *gpu_attribute_info_get_tooltip (const GpuAttributeInfo *self);
GPU_PUBLIC gboolean gpu_attribute_info_get_changes (const GpuAttributeInfo *self);
GPU_PUBLIC GpuReadings gpu_attribute_info_get_readings (const GpuAttributeInfo *self);

G_END_DECLS
