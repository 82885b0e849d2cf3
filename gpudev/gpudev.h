#pragma once

#define GPUDEV_INSIDE
#include <gpudev/gpu-version.h>

#include <gpudev/gpu-attribute-info.h>
#include <gpudev/gpu-attributes.h>
#include <gpudev/gpu-device.h>
#include <gpudev/gpu-enums.h>
#include <gpudev/gpu-labels.h>
#include <gpudev/util/gpu-error.h>
#include <gpudev/util/gpu-file.h>
#include <gpudev/util/gpu-interrupt.h>
#include <gpudev/gpu-problem.h>
#include <gpudev/gpu-registry.h>

#include <gpudev/backends/cuda/gpu-cuda-device.h>
#include <gpudev/gpu-card-list.h>
#include <gpudev/gpu-card.h>
#include <gpudev/gpu-event.h>
#include <gpudev/gpu-finding.h>
#include <gpudev/gpu-monitor.h>
#include <gpudev/gpu-process.h>
#include <gpudev/backends/opencl/gpu-cl-device.h>
#include <gpudev/backends/opencl/gpu-cl-platform.h>
#include <gpudev/backends/vulkan/gpu-vk-device.h>

#include <gpudev/advice/gpu-advice.h>

/* Last, because it names all of the types above. */
#include <gpudev/gpu-getters.h>
#undef GPUDEV_INSIDE
