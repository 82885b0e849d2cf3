#pragma once

#include "gpu-driver-object-private.h"
#include "util/gpu-final-private.h"

/* Scans and refreshes are numbered as they start, from 1, so that the newest answer wins. */
guint gpu_device_next_serial (void);

struct _GpuDevice
{
  GpuDriverObject parent_instance;
  GpuDevice *whole; /* for a sub-device, the device that it is part of */

  /* Under the lock. */
  guint serial;      /* of the scan or refresh that its values are from */
  int listed_number; /* the N that its driver gave it for its key, in the last scan; or -1 */
  GpuCard *card;
  GpuCard *last_card; /* the one that it had, while that is unplugged */
};

/* A subclass fills these in for the work that needs its driver in this process. */
struct _GpuDeviceClass
{
  GObjectClass parent_class;

  /* Binds the device to its native handle. */
  gboolean (*bind) (GpuDevice *self, GError **error);

  /* Reads a device that is bound again. */
  GpuRecord *(*read_bound) (GpuDevice *self, GError **error);
};

/* Defines a back end's subclass, but for its class_init(). */
#define GPU_DEFINE_DEVICE_TYPE(Name, name)                                      \
  struct _##Name                                                                \
  {                                                                             \
    GpuDevice parent_instance;                                                  \
  };                                                                            \
  struct _##Name##Class                                                         \
  {                                                                             \
    GpuDeviceClass parent_class;                                                \
  };                                                                            \
  G_DEFINE_TYPE_EXTENDED (Name, name, GPU_TYPE_DEVICE, GPU_TYPE_FLAG_FINAL, {}) \
  static void name##_init (Name *self)                                          \
  {                                                                             \
    gpu_record_object_take (self, gpu_record_new (&name##_table));              \
  }

#define GPU_DEVICE_GET_CLASS(self) G_TYPE_INSTANCE_GET_CLASS (self, GPU_TYPE_DEVICE, GpuDeviceClass)

/* Like gpu_driver_object_intern(), for a record that was read through a handle. */
gpointer gpu_device_intern (const GpuRecord *record);

/* Brings in the values that can change, and finds the card, unless the device has newer values. */
void gpu_device_update (GpuDevice *self, const GpuRecord *fresh, guint serial);

/* Takes the N of the device's key from a record of it. */
void gpu_device_set_listed_number (GpuDevice *self, const GpuRecord *record);

/* For a device of a snapshot, which keeps its card alive. */
void gpu_device_set_replayed_card (GpuDevice *self, GpuCard *card);

/* Has each device look for its card again, after cards have come or gone. */
void gpu_device_follow_cards (void);
