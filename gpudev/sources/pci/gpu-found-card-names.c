/* Gives cards their names. libpci would parse all of pci.ids for that, which takes longer than the
 * rest of "gpudev cards"; one search of the mapped file does not. */

#include "gpu-found-card-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name

static char *
rest_of_line (const char *at, const char *end)
{
  char *text = gpu_text_from_bytes (at, ((const char *) memchr (at, '\n', end - at) ?: end) - at);

  if (*text == '\0')
    g_clear_pointer (&text, g_free);
  return text;
}

void
gpu_pci_search_ids (const char *text, gsize length, guint vendor_id, guint device_id, char **vendor,
                    char **name)
{
  const char *end = text + length;
  char vendor_key[16], device_key[16];
  gsize vendor_size = g_snprintf (vendor_key, sizeof vendor_key, "\n%04x  ", vendor_id);
  gsize device_size = g_snprintf (device_key, sizeof device_key, "\t%04x  ", device_id);
  const char *at = memmem (text, length, vendor_key, vendor_size);

  *vendor = *name = NULL;
  if (at == NULL)
    return;

  /* The vendor's devices follow, indented, with comments among them. */
  *vendor = rest_of_line (at += vendor_size, end);
  while ((at = memchr (at, '\n', end - at)) != NULL && ++at < end && !g_ascii_isxdigit (*at))
    if ((gsize) (end - at) >= device_size && memcmp (at, device_key, device_size) == 0)
      {
        *name = rest_of_line (at + device_size, end);
        return;
      }
}

/* Takes the first of the names that the folder has. */
static GMappedFile *
map_list_in (const char *folder, const char *const *names)
{
  for (const char *const *name = names; *name != NULL; name++)
    {
      g_autofree char *path = g_build_filename (folder, *name, NULL);
      g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);

      if (file != NULL && g_mapped_file_get_length (file) > 0)
        return g_steal_pointer (&file);
    }
  return NULL;
}

/* Not g_get_user_data_dir(), which may ask the user database, and so can block. */
static char *
find_users_data_folder (void)
{
  const char *chosen = g_getenv ("XDG_DATA_HOME");
  const char *home = g_getenv ("HOME");

  if (chosen != NULL && g_path_is_absolute (chosen))
    return g_strdup (chosen);
  return home != NULL ? g_build_filename (home, ".local/share", NULL) : NULL;
}

/* Takes the first list in the XDG data folders. */
static GMappedFile *
map_own_list (const char *const *names)
{
  g_autofree char *users = find_users_data_folder ();
  GMappedFile *file = users != NULL ? map_list_in (users, names) : NULL;

  for (const char *const *folder = g_get_system_data_dirs (); file == NULL && *folder != NULL;
       folder++)
    file = map_list_in (*folder, names);
  return file ?: map_list_in ("/usr/share", names);
}

static GMappedFile *
map_hosts_list (const char *const *names)
{
  return map_list_in ("/run/host/usr/share", names);
}

/* A Flatpak's runtime may be older than the card, so the host's list is asked next. */
static GMappedFile *(*const list_mappers[]) (const char *const *names) = {
  map_own_list,
  map_hosts_list,
};

static char *
search_amdgpu_ids (GMappedFile *file, const char *key)
{
  const char *text = g_mapped_file_get_contents (file);
  gsize length = g_mapped_file_get_length (file);
  const char *at = memmem (text, length, key, strlen (key));

  return at != NULL ? rest_of_line (at + strlen (key), text + length) : NULL;
}

/* The Radeons of one chip differ in their revision alone, which libdrm's list goes by. */
static char *
read_amdgpu_ids (const GpuFoundCard *card, guint device_id)
{
  static const char *const names[] = { "libdrm/amdgpu.ids", NULL };
  g_autofree char *key = NULL;
  g_autofree char *name = NULL;
  gint64 revision;

  if (!gpu_sysfs_read_bounded (card->folder, "revision", 0, 0xff, &revision))
    return NULL;

  key = g_strdup_printf ("\n%04X,\t%02X,\t", device_id, (guint) revision);
  for (guint i = 0; i < G_N_ELEMENTS (list_mappers) && name == NULL; i++)
    {
      g_autoptr (GMappedFile) file = list_mappers[i](names);

      if (file != NULL)
        name = search_amdgpu_ids (file, key);
    }

  /* A few of its entries leave the maker out. */
  if (name != NULL && g_str_has_prefix (name, "Radeon"))
    return g_strconcat ("AMD ", name, NULL);
  return g_steal_pointer (&name);
}

static void
read_pci_ids (guint vendor_id, guint device_id, char **vendor, char **entry)
{
  static const char *const names[] = { "hwdata/pci.ids", "misc/pci.ids", NULL };

  *vendor = *entry = NULL;
  for (guint i = 0; i < G_N_ELEMENTS (list_mappers) && *entry == NULL; i++)
    {
      g_autoptr (GMappedFile) file = list_mappers[i](names);
      g_autofree char *listed_vendor = NULL;

      if (file != NULL)
        gpu_pci_search_ids (g_mapped_file_get_contents (file), g_mapped_file_get_length (file),
                            vendor_id, device_id, &listed_vendor, entry);
      if (*vendor == NULL)
        *vendor = g_steal_pointer (&listed_vendor);
    }
}

/* pci.ids has the chip, then the product in brackets: "AD102 [GeForce RTX 4090]". */
static char *
take_product (const char *entry)
{
  const char *open = strrchr (entry, '[');

  if (open == NULL || !g_str_has_suffix (open, "]") || strlen (open) == 2)
    return g_strdup (entry);
  return g_strndup (open + 1, strlen (open) - 2);
}

/* A new card often runs on a stable distribution, with a newer kernel than its lists. And pci.ids
 * knows most APUs by their chip's code name alone. These names are those of later versions of
 * amdgpu.ids and pci.ids, and of Mesa's iris_pci_ids.h. */
static char *
find_product (guint vendor_id, guint device_id, const char *entry)
{
  static const struct
  {
    guint16 vendor, device;
    const char *product;
  } recent[] = {
    { GPU_VENDOR_AMD, 0x1114, "Radeon 840M/860M" },
    { GPU_VENDOR_AMD, 0x150e, "Radeon 880M/890M" },
    { GPU_VENDOR_AMD, 0x1586, "Radeon 8040S/8050S/8060S" },
    { GPU_VENDOR_AMD, 0x15bf, "Radeon 740M/760M/780M" },
    { GPU_VENDOR_AMD, 0x1900, "Radeon 760M/780M" },
    { GPU_VENDOR_AMD, 0x747e, "Radeon RX 7700 XT/7800 XT/7800M" },
    { GPU_VENDOR_AMD, 0x74a0, "Instinct MI300A" },
    { GPU_VENDOR_AMD, 0x74a1, "Instinct MI300X" },
    { GPU_VENDOR_AMD, 0x74a2, "Instinct MI308X" },
    { GPU_VENDOR_AMD, 0x74a5, "Instinct MI325X" },
    { GPU_VENDOR_AMD, 0x74b5, "Instinct MI300X VF" },
    { GPU_VENDOR_AMD, 0x74b9, "Instinct MI325X VF" },
    { GPU_VENDOR_AMD, 0x7550, "Radeon RX 9070/9070 XT/9070 GRE" },
    { GPU_VENDOR_AMD, 0x7551, "Radeon AI PRO R9600D/R9700" },
    { GPU_VENDOR_AMD, 0x7590, "Radeon RX 9050/9060 XT" },
    { GPU_VENDOR_AMD, 0x75a0, "Instinct MI350X" },
    { GPU_VENDOR_AMD, 0x75a3, "Instinct MI355X" },
    { GPU_VENDOR_AMD, 0x75b0, "Instinct MI350X VF" },
    { GPU_VENDOR_AMD, 0x75b3, "Instinct MI355X VF" },
    { GPU_VENDOR_INTEL, 0x6420, "Graphics (Lunar Lake)" },
    { GPU_VENDOR_INTEL, 0x643e, "NPU (Lunar Lake)" },
    { GPU_VENDOR_INTEL, 0x64a0, "Arc 130V/140V" },
    { GPU_VENDOR_INTEL, 0x64b0, "Graphics (Lunar Lake)" },
    { GPU_VENDOR_INTEL, 0x7d1d, "NPU (Meteor Lake)" },
    { GPU_VENDOR_INTEL, 0x7d40, "Graphics (Meteor Lake)" },
    { GPU_VENDOR_INTEL, 0x7d41, "Graphics (Arrow Lake)" },
    { GPU_VENDOR_INTEL, 0x7d45, "Graphics (Meteor Lake)" },
    { GPU_VENDOR_INTEL, 0x7d51, "Arc 130T/140T" },
    { GPU_VENDOR_INTEL, 0x7d55, "Arc Graphics (Meteor Lake)" },
    { GPU_VENDOR_INTEL, 0x7d60, "Graphics (Meteor Lake)" },
    { GPU_VENDOR_INTEL, 0x7d67, "Graphics (Arrow Lake)" },
    { GPU_VENDOR_INTEL, 0x7dd1, "Graphics (Arrow Lake)" },
    { GPU_VENDOR_INTEL, 0x7dd5, "Graphics (Meteor Lake)" },
    { GPU_VENDOR_INTEL, 0xad1d, "NPU (Arrow Lake)" },
    { GPU_VENDOR_INTEL, 0xb03e, "NPU (Panther Lake)" },
    { GPU_VENDOR_INTEL, 0xb080, "Arc B390" },
    { GPU_VENDOR_INTEL, 0xb081, "Arc B370" },
    { GPU_VENDOR_INTEL, 0xb082, "Arc B390" },
    { GPU_VENDOR_INTEL, 0xb083, "Arc B370" },
    { GPU_VENDOR_INTEL, 0xb084, "Arc Pro B390" },
    { GPU_VENDOR_INTEL, 0xb085, "Arc Pro B370" },
    { GPU_VENDOR_INTEL, 0xb086, "Arc Pro B390" },
    { GPU_VENDOR_INTEL, 0xb087, "Arc Pro B370" },
    { GPU_VENDOR_INTEL, 0xb08f, "Graphics (Panther Lake)" },
    { GPU_VENDOR_INTEL, 0xb090, "Graphics (Panther Lake)" },
    { GPU_VENDOR_INTEL, 0xb0a0, "Graphics (Panther Lake)" },
    { GPU_VENDOR_INTEL, 0xb0b0, "Graphics (Panther Lake)" },
    { GPU_VENDOR_INTEL, 0xb640, "Graphics (Arrow Lake)" },
    { GPU_VENDOR_INTEL, 0xe20b, "Arc B580" },
    { GPU_VENDOR_INTEL, 0xe20c, "Arc B570" },
    { GPU_VENDOR_INTEL, 0xe211, "Arc Pro B60" },
    { GPU_VENDOR_INTEL, 0xe212, "Arc Pro B50" },
    { GPU_VENDOR_INTEL, 0xfd80, "Graphics (Wildcat Lake)" },
    { GPU_VENDOR_INTEL, 0xfd81, "Graphics (Wildcat Lake)" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (recent) && !g_str_has_suffix (entry ?: "", "]"); i++)
    if (recent[i].vendor == vendor_id && recent[i].device == device_id)
      return g_strdup (recent[i].product);
  return entry != NULL ? take_product (entry) : g_strdup_printf ("device %04x", device_id);
}

static char *
join_name (const char *maker, const char *product)
{
  gsize first_word = strcspn (maker, " ");

  if (g_ascii_strncasecmp (maker, product, first_word) == 0)
    return g_strdup (product);
  return g_strconcat (maker, " ", product, NULL);
}

static void
name_pci_card (GpuFoundCard *card)
{
  static const struct
  {
    guint id;
    const char *maker, *vendor;
  } makers[] = {
    { GPU_VENDOR_NVIDIA, "NVIDIA", GPU_VENDOR_NVIDIA_NAME },
    { GPU_VENDOR_AMD, "AMD", "Advanced Micro Devices, Inc. [AMD/ATI]" },
    { 0x1022, "AMD", "Advanced Micro Devices, Inc. [AMD]" },
    { GPU_VENDOR_INTEL, "Intel", "Intel Corporation" },
  };
  guint vendor_id = gpu_record_get_uint (card->record, ROW (VENDOR_ID));
  guint device_id = gpu_record_get_uint (card->record, ROW (DEVICE_ID));
  g_autofree char *entry = NULL;
  g_autofree char *maker = NULL;
  g_autofree char *product = NULL;
  char *vendor;

  read_pci_ids (vendor_id, device_id, &vendor, &entry);
  for (guint i = 0; i < G_N_ELEMENTS (makers); i++)
    if (makers[i].id == vendor_id)
      {
        maker = g_strdup (makers[i].maker);
        vendor = vendor ?: g_strdup (makers[i].vendor);
      }
  gpu_record_take (card->record, ROW (VENDOR), vendor);

  if (vendor_id == GPU_VENDOR_AMD && !gpu_record_has (card->record, ROW (NAME)))
    gpu_record_take (card->record, ROW (NAME), read_amdgpu_ids (card, device_id));
  if (gpu_record_has (card->record, ROW (NAME)))
    return;

  /* What follows a comma is the company's legal form. */
  if (maker == NULL)
    maker = vendor != NULL ? g_strndup (vendor, strcspn (vendor, ","))
                           : g_strdup_printf ("Vendor %04x", vendor_id);
  product = find_product (vendor_id, device_id, entry);
  gpu_record_take (card->record, ROW (NAME), join_name (maker, product));
}

/* Short words, and those with a digit, are abbreviations: "RK3588 Mali", "2711 V3D". */
static void
capitalize (char *word)
{
  gboolean abbreviation = strlen (word) <= 3 || strpbrk (word, "0123456789") != NULL;

  for (char *at = word; *at != '\0' && (abbreviation || at == word); at++)
    *at = g_ascii_toupper (*at);
}

/* From the device tree's name for the hardware, such as "qcom,adreno-630.2". */
static void
name_from_compatible (GpuRecord *record, const char *prefix, const char *model)
{
  static const char *const makers[][2] = {
    { "arm", "Arm" },         { "brcm", "Broadcom" },     { "fsl", "NXP" },
    { "img", "Imagination" }, { "mediatek", "MediaTek" }, { "nvidia", "NVIDIA" },
    { "qcom", "Qualcomm" },
  };
  g_auto (GStrv) words = g_strsplit (model, "-", -1);
  g_autofree char *product = NULL;
  char *maker = g_strdup (prefix);

  capitalize (maker);
  for (guint i = 0; i < G_N_ELEMENTS (makers); i++)
    if (g_str_equal (makers[i][0], prefix))
      {
        g_free (maker);
        maker = g_strdup (makers[i][1]);
      }

  for (GStrv word = words; *word != NULL; word++)
    capitalize (*word);
  product = g_strjoinv (" ", words);

  gpu_record_take (record, ROW (VENDOR), maker);
  gpu_record_take (record, ROW (NAME), join_name (maker, product));
}

static void
name_platform_card (GpuFoundCard *card)
{
  char buffer[GPU_SYSFS_MAX];
  const char *uevent = gpu_sysfs_read (card->folder, "uevent", buffer);
  g_autofree char *compatible = gpu_sysfs_find_value (uevent, "OF_COMPATIBLE_0=");
  g_auto (GStrv) parts = g_strsplit (compatible ?: "", ",", 2);

  if (g_strv_length (parts) == 2 && *parts[0] != '\0')
    name_from_compatible (card->record, parts[0], parts[1]);
  else if (compatible != NULL)
    gpu_record_take (card->record, ROW (NAME), g_steal_pointer (&compatible));
  else
    gpu_record_copy_cell (card->record, ROW (NAME), card->record, ROW (KERNEL_DRIVER));
}

void
gpu_found_card_read_names (GpuFoundCard *card)
{
  /* A card that was named before keeps its names. */
  if (gpu_record_has (card->record, ROW (VENDOR)))
    return;

  if (gpu_record_has (card->record, ROW (PCI_ADDRESS)))
    name_pci_card (card);
  else
    name_platform_card (card);
}
