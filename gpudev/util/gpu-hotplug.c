#include "gpu-hotplug-private.h"

#include <glib-unix.h>
#include <libudev.h>
#include <unistd.h>

#include "gpu-proc-private.h"
#include "gpu-sysfs-private.h"

#define POLL_PERIOD_S 2

typedef struct
{
  void (*func) (gpointer data);
  gpointer data;
  pid_t process;
  struct udev_monitor *udev;
  gint64 counts[2]; /* of the kernel's events, at the last two polls */
} Watch;

static gboolean
report (gpointer data)
{
  Watch *self = data;

  if (self->process != getpid ())
    return G_SOURCE_REMOVE;

  self->func (self->data);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_uevents (int fd, GIOCondition condition, gpointer data)
{
  Watch *self = data;
  struct udev_device *device;

  /* One card makes a burst of these, and one look at sysfs answers them all. */
  while (self->process == getpid () && (device = udev_monitor_receive_device (self->udev)) != NULL)
    udev_device_unref (device);
  return report (self);
}

/* A look reads each PCI device, and a server has hundreds. The kernel counts its events, where a
 * sandbox does not hide that. It tells of a removal just before the files go, so each event gets
 * two looks. */
static gboolean
poll_for_events (gpointer data)
{
  Watch *self = data;
  gint64 count;
  gboolean quiet;

  if (!gpu_sysfs_read_int ("/sys/kernel", "uevent_seqnum", &count))
    return report (self);

  quiet = count == self->counts[0];
  self->counts[0] = self->counts[1];
  self->counts[1] = count;
  return quiet ? self->process == getpid () : report (self);
}

/* Takes the source. */
static void
attach (Watch *self, GSource *source, GSourceFunc func)
{
  g_source_set_callback (source, func, self, NULL);
  g_source_attach (source, g_source_get_context (g_main_current_source ()));
  g_source_unref (source);
}

/* A sandbox may refuse the socket. */
static gboolean
subscribe (Watch *self)
{
  static const char *const subsystems[] = { "pci", "drm", "accel" };

  self->udev = udev_monitor_new_from_netlink (udev_new (), "udev");
  for (guint i = 0; self->udev != NULL && i < G_N_ELEMENTS (subsystems); i++)
    udev_monitor_filter_add_match_subsystem_devtype (self->udev, subsystems[i], NULL);
  if (self->udev == NULL || udev_monitor_enable_receiving (self->udev) < 0)
    return FALSE;

  attach (self, g_unix_fd_source_new (udev_monitor_get_fd (self->udev), G_IO_IN),
          G_SOURCE_FUNC (on_uevents));
  return TRUE;
}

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
  Watch *self = data;

  if (self->process != getpid ())
    return G_SOURCE_REMOVE;

  if (!subscribe (self) || !can_hear_udevd ())
    attach (self, g_timeout_source_new_seconds (POLL_PERIOD_S), poll_for_events);

  /* A card may have come or gone before the main loop began. */
  report (self);
  return G_SOURCE_REMOVE;
}

void
gpu_hotplug_watch (void (*func) (gpointer data), gpointer data)
{
  g_autoptr (GSource) idle = g_idle_source_new ();
  Watch *self = g_new (Watch, 1);

  *self = (Watch){ func, data, getpid (), NULL, { -1, -1 } };
  g_source_set_callback (idle, start, self, NULL);
  g_source_attach (idle, g_main_context_get_thread_default ());
}
