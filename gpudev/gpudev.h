#pragma once

#define GPUDEV_INSIDE
#include <gpudev/gpu-version.h>

#include <gpudev/gpu-attribute-info.h>
#include <gpudev/gpu-attributes.h>
#include <gpudev/gpu-device.h>
#include <gpudev/gpu-enums.h>
#include <gpudev/gpu-error.h>
#include <gpudev/gpu-problem.h>
#include <gpudev/gpu-registry.h>

#include <gpudev/cuda/gpu-cuda-device.h>
#include <gpudev/monitor/gpu-card-list.h>
#include <gpudev/monitor/gpu-card.h>
#include <gpudev/monitor/gpu-monitor.h>
#include <gpudev/monitor/gpu-process.h>
#include <gpudev/opencl/gpu-cl-device.h>
#include <gpudev/opencl/gpu-cl-platform.h>

/* Last, because it names all of the types above. */
#include <gpudev/gpu-getters.h>
#undef GPUDEV_INSIDE
