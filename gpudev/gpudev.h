#pragma once

#define GPUDEV_INSIDE
#include <gpudev/gpu-version.h>

#include <gpudev/attributes/gpu-attribute-info.h>
#include <gpudev/attributes/gpu-attributes.h>
#include <gpudev/devices/gpu-device.h>
#include <gpudev/gpu-enums.h>
#include <gpudev/attributes/gpu-labels.h>
#include <gpudev/util/gpu-error.h>
#include <gpudev/util/gpu-file.h>
#include <gpudev/util/gpu-interrupt.h>
#include <gpudev/devices/gpu-registry.h>

#include <gpudev/backends/cuda/gpu-cuda-device.h>
#include <gpudev/cards/gpu-card-list.h>
#include <gpudev/cards/gpu-card.h>
#include <gpudev/monitoring/gpu-history.h>
#include <gpudev/monitoring/gpu-monitor.h>
#include <gpudev/monitoring/gpu-process.h>
#include <gpudev/monitoring/gpu-sandbox.h>
#include <gpudev/backends/opencl/gpu-cl-device.h>
#include <gpudev/backends/opencl/gpu-cl-platform.h>
#include <gpudev/backends/vulkan/gpu-vk-device.h>

#include <gpudev/advice/gpu-advice.h>
#include <gpudev/advice/gpu-hold.h>
#include <gpudev/attributes/gpu-lookup.h>

/* Last, because it names all of the types above. It adds those that are only a record. */
#include <gpudev/gpu-getters.h>

#include <gpudev/advice/gpu-check.h>
#undef GPUDEV_INSIDE
