/* A driver for QEMU's secondary-vga that puts made-up numbers through the kernel's real runtime PM,
 * DRM and hwmon code. It is as light a sleeper as any real driver: each use of a node, of fdinfo or
 * of a sensor wakes the card, and restarts its autosuspend timer. */

#include <linux/delay.h>
#include <linux/hwmon.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/pm_runtime.h>
#include <linux/seq_file.h>
#include <linux/version.h>

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_print.h>

/* gpudev chooses the files that it reads by the driver's name. */
#define DRIVER_NAME "amdgpu"

#define MILLIDEGREES 45000
#define CLIENT_KIB 65536

struct card
{
  struct drm_device drm;
  unsigned int busy_percent; /* a test writes this to gpu_busy_percent */
};

struct client
{
  int id;
  u64 opened_ns;
};

/* A test raises this to be sure that a read is in flight. */
static unsigned int read_ms;
module_param (read_ms, uint, 0644);

static void
wake (struct device *device)
{
  pm_runtime_get_sync (device);
  pm_runtime_mark_last_busy (device);
  pm_runtime_put_autosuspend (device);
}

static ssize_t
gpu_busy_percent_show (struct device *device, struct device_attribute *attribute, char *text)
{
  const struct card *card = dev_get_drvdata (device);

  wake (device);
  if (read_ms > 0)
    msleep (read_ms);
  return sysfs_emit (text, "%u\n", card->busy_percent);
}

static ssize_t
gpu_busy_percent_store (struct device *device, struct device_attribute *attribute, const char *text,
                        size_t length)
{
  struct card *card = dev_get_drvdata (device);
  int error = kstrtouint (text, 10, &card->busy_percent);

  return error != 0 ? error : length;
}

static DEVICE_ATTR_RW (gpu_busy_percent);
static struct attribute *card_attrs[] = { &dev_attr_gpu_busy_percent.attr, NULL };
ATTRIBUTE_GROUPS (card);

static ssize_t
temp1_input_show (struct device *hwmon, struct device_attribute *attribute, char *text)
{
  wake (hwmon->parent);
  return sysfs_emit (text, "%d\n", MILLIDEGREES);
}

static DEVICE_ATTR_RO (temp1_input);
static struct attribute *sensor_attrs[] = { &dev_attr_temp1_input.attr, NULL };
ATTRIBUTE_GROUPS (sensor);

static int
open_client (struct drm_device *drm, struct drm_file *file)
{
  static atomic_t last_id;
  struct client *client = kzalloc (sizeof *client, GFP_KERNEL);

  if (client == NULL)
    return -ENOMEM;

  client->id = atomic_inc_return (&last_id);
  client->opened_ns = ktime_get_ns ();
  file->driver_priv = client;
  wake (drm->dev);
  return 0;
}

static void
close_client (struct drm_device *drm, struct drm_file *file)
{
  kfree (file->driver_priv);
}

static long
answer_ioctl (struct file *node, unsigned int command, unsigned long argument)
{
  const struct drm_file *file = node->private_data;

  wake (file->minor->dev->dev);
  return drm_ioctl (node, command, argument);
}

/* Each client has been as busy as its card is now, ever since it opened the node. */
static void
show_usage (struct drm_printer *printer, struct drm_file *file)
{
  const struct card *card = container_of (file->minor->dev, struct card, drm);
  const struct client *client = file->driver_priv;
  u64 age_ns = ktime_get_ns () - client->opened_ns;

  wake (card->drm.dev);
  drm_printf (printer, "drm-memory-vram:\t%d KiB\n", CLIENT_KIB);
  drm_printf (printer, "drm-engine-gfx:\t%llu ns\n", age_ns * card->busy_percent / 100);
}

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 5, 0)
/* In these kernels each driver prints the common keys for itself. */
static void
drm_show_fdinfo (struct seq_file *text, struct file *node)
{
  struct drm_printer printer = drm_seq_file_printer (text);
  struct drm_file *file = node->private_data;
  const struct client *client = file->driver_priv;

  drm_printf (&printer, "drm-driver:\t%s\n", DRIVER_NAME);
  drm_printf (&printer, "drm-client-id:\t%d\n", client->id);
  drm_printf (&printer, "drm-pdev:\t%s\n", dev_name (file->minor->dev->dev));
  show_usage (&printer, file);
}
#endif

static const struct file_operations node_operations = {
  .owner = THIS_MODULE,
  .open = drm_open,
  .release = drm_release,
  .unlocked_ioctl = answer_ioctl,
  .show_fdinfo = drm_show_fdinfo,
#ifdef FOP_UNSIGNED_OFFSET
  .fop_flags = FOP_UNSIGNED_OFFSET,
#endif
};

static const struct drm_driver drm_driver = {
  .name = DRIVER_NAME,
  .desc = "A made-up GPU",
  .driver_features = DRIVER_RENDER,
  .fops = &node_operations,
  .open = open_client,
  .postclose = close_client,
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 5, 0)
  .show_fdinfo = show_usage,
#endif
};

/* The emulated device has no power states. Calling it D3cold has the PCI core treat it like a
 * laptop's card, so that reading its configuration space wakes it too. */
static int
fall_asleep (struct device *device)
{
  struct pci_dev *pci = to_pci_dev (device);

  pci_save_state (pci);
  pci->current_state = PCI_D3cold;
  return 0;
}

/* Whatever woke the card, it stays awake for long enough to show in runtime_active_time. */
static int
wake_up_card (struct device *device)
{
  pm_runtime_mark_last_busy (device);
  return 0;
}

static const struct dev_pm_ops power_operations = {
  .runtime_suspend = fall_asleep,
  .runtime_resume = wake_up_card,
};

/* The card stays awake until a test writes "auto" to power/control. */
static int
bind_card (struct pci_dev *pci, const struct pci_device_id *id)
{
  struct card *card = devm_drm_dev_alloc (&pci->dev, &drm_driver, struct card, drm);
  struct device *hwmon;
  int error;

  if (IS_ERR (card))
    return PTR_ERR (card);
  pci_set_drvdata (pci, card);

  hwmon = devm_hwmon_device_register_with_groups (&pci->dev, DRIVER_NAME, card, sensor_groups);
  if (IS_ERR (hwmon))
    return PTR_ERR (hwmon);

  error = drm_dev_register (&card->drm, 0);
  if (error != 0)
    return error;

  pm_runtime_use_autosuspend (&pci->dev);
  pm_runtime_put_noidle (&pci->dev);
  return 0;
}

static void
unbind_card (struct pci_dev *pci)
{
  struct card *card = pci_get_drvdata (pci);

  pm_runtime_get_noresume (&pci->dev);
  pm_runtime_dont_use_autosuspend (&pci->dev);
  drm_dev_unplug (&card->drm);
}

static const struct pci_device_id ids[] = { { PCI_DEVICE (0x1234, 0x1111) }, { 0 } };

static struct pci_driver pci_driver = {
  .name = DRIVER_NAME,
  .id_table = ids,
  .probe = bind_card,
  .remove = unbind_card,
  .dev_groups = card_groups,
  .driver.pm = &power_operations,
};
module_pci_driver (pci_driver);

MODULE_DESCRIPTION ("A made-up GPU for gpudev's tests");

/* The kernel refuses its runtime PM and hwmon symbols to a module without this tag. The tag is
 * here for that alone, and does not choose a licence for the project. */
MODULE_LICENSE ("GPL");
