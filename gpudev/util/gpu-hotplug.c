#include "gpu-hotplug-private.h"

#include <glib-unix.h>
#include <unistd.h>

#ifndef GPU_PORTABLE
#include <libudev.h>
#endif

#include "gpu-proc-private.h"
#include "gpu-sysfs-private.h"

constexpr GTimeSpan POLL_PERIOD = 2 * G_TIME_SPAN_SECOND;

/* The source is the one that polls. It is attached only where udevd can't be heard. */
struct _GpuHotplug
{
  GSource source;
  void (*func) (gpointer data);
  gboolean (*has_listener) (gpointer data);
  gpointer data;
  pid_t process;
  struct udev_monitor *udev;
  gint64 counts[2]; /* of the kernel's events, at the last two polls */
  gboolean paused;  /* whether a poll was left out; the thread that clears this has to poll */
};

static gboolean
report (gpointer data)
{
  GpuHotplug *self = data;

  if (self->process != getpid ())
    return G_SOURCE_REMOVE;

  self->func (self->data);
  return G_SOURCE_CONTINUE;
}

/* A look reads each PCI device, and a server has hundreds. The kernel counts its events, where a
 * sandbox does not hide that. It tells of a removal just before the files go, so each event gets
 * two looks. */
static gboolean
is_quiet (GpuHotplug *self)
{
  gint64 count;
  gboolean quiet;

  if (!gpu_sysfs_read_int ("/sys/kernel", "uevent_seqnum", &count))
    return FALSE;

  quiet = count == self->counts[0];
  self->counts[0] = self->counts[1];
  self->counts[1] = count;
  return quiet;
}

static void
poll_now (GpuHotplug *self)
{
  gboolean quiet = is_quiet (self);

  g_source_set_ready_time (&self->source, g_get_monotonic_time () + POLL_PERIOD);
  if (!quiet)
    report (self);
}

/* Nothing tells of a new signal handler, so each turn of the loop asks. That wakes nobody. */
static gboolean
prepare_poll (GSource *source, int *timeout)
{
  GpuHotplug *self = (GpuHotplug *) source;

  *timeout = -1;
  return g_atomic_int_get (&self->paused) && self->has_listener (self->data)
         && g_atomic_int_compare_and_exchange (&self->paused, TRUE, FALSE);
}

static gboolean
dispatch_poll (GSource *source, GSourceFunc callback, gpointer data)
{
  GpuHotplug *self = (GpuHotplug *) source;

  if (self->process != getpid ())
    return G_SOURCE_REMOVE;

  g_source_set_ready_time (source, -1);
  if (self->has_listener (self->data))
    poll_now (self);
  else
    g_atomic_int_set (&self->paused, TRUE);
  return G_SOURCE_CONTINUE;
}

void
gpu_hotplug_catch_up (GpuHotplug *self)
{
  if (g_atomic_int_get (&self->paused) && self->process == getpid ()
      && !self->has_listener (self->data)
      && g_atomic_int_compare_and_exchange (&self->paused, TRUE, FALSE))
    poll_now (self);
}

#ifdef GPU_PORTABLE

/* The portable command has no libudev, so it always polls. */
static gboolean
subscribe (GpuHotplug *self, GMainContext *context)
{
  return FALSE;
}

#else

static gboolean
on_uevents (int fd, GIOCondition condition, gpointer data)
{
  GpuHotplug *self = data;
  struct udev_device *device;

  /* One card makes a burst of these, and one look at sysfs answers them all. */
  while (self->process == getpid () && (device = udev_monitor_receive_device (self->udev)) != NULL)
    udev_device_unref (device);
  return report (self);
}

/* A sandbox may refuse the socket. */
static gboolean
subscribe (GpuHotplug *self, GMainContext *context)
{
  static const char *const subsystems[] = { "pci", "drm", "accel" };
  g_autoptr (GSource) source = NULL;

  self->udev = udev_monitor_new_from_netlink (udev_new (), "udev");
  for (guint i = 0; self->udev != NULL && i < G_N_ELEMENTS (subsystems); i++)
    udev_monitor_filter_add_match_subsystem_devtype (self->udev, subsystems[i], NULL);
  if (self->udev == NULL || udev_monitor_enable_receiving (self->udev) < 0)
    return FALSE;

  source = g_unix_fd_source_new (udev_monitor_get_fd (self->udev), G_IO_IN);
  g_source_set_callback (source, G_SOURCE_FUNC (on_uevents), self, NULL);
  g_source_attach (source, context);
  return TRUE;
}

#endif

/* udevd's events stay in its own network namespace, which a container or a sandbox may have left.
 */
static gboolean
can_hear_udevd (void)
{
  g_autofree char *ours = g_file_read_link ("/proc/self/ns/net", NULL);
  g_autofree char *inits = g_file_read_link ("/proc/1/ns/net", NULL);

  return access ("/run/udev/control", F_OK) == 0 && gpu_proc_in_first_namespace ()
         && (inits == NULL || g_strcmp0 (ours, inits) == 0);
}

static gboolean
start (gpointer data)
{
  GMainContext *context = g_source_get_context (g_main_current_source ());
  GpuHotplug *self = data;

  if (self->process != getpid ())
    return G_SOURCE_REMOVE;

  if (!subscribe (self, context) || !can_hear_udevd ())
    {
      g_source_set_ready_time (&self->source, g_get_monotonic_time () + POLL_PERIOD);
      g_source_attach (&self->source, context);
    }

  /* A card may have come or gone before the main loop began. */
  report (self);
  return G_SOURCE_REMOVE;
}

GpuHotplug *
gpu_hotplug_watch (void (*func) (gpointer data), gboolean (*has_listener) (gpointer data),
                   gpointer data)
{
  static GSourceFuncs funcs = { .prepare = prepare_poll, .dispatch = dispatch_poll };
  GpuHotplug *self = (GpuHotplug *) g_source_new (&funcs, sizeof *self);
  g_autoptr (GSource) idle = g_idle_source_new ();

  self->func = func;
  self->has_listener = has_listener;
  self->data = data;
  self->process = getpid ();
  self->counts[0] = self->counts[1] = -1;
  g_source_set_callback (idle, start, self, NULL);
  g_source_attach (idle, g_main_context_get_thread_default ());
  return self;
}
