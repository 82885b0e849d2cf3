/* The Xids in the kernel's log. NVML tells only of those that come while somebody listens. The log
 * is read once for all cards, and from then on only what is new. */

#include "gpu-nvml-private.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sources/gpu-xid-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

/* The kernel refuses to give a record in pieces, and none is longer than this. */
constexpr int MAX_RECORD = 8192;

/* Past this many, the oldest are forgotten. */
constexpr int MAX_ENTRIES = 65536;

typedef struct
{
  gint64 time;
  guint xid;
  char slot[20]; /* the card's address, without the function */
} Entry;

G_LOCK_DEFINE_STATIC (log);
static FILE *log_file;
static GQueue entries = G_QUEUE_INIT;

/* "NVRM: Xid (PCI:0000:3b:00): 79, pid=…". Old drivers leave out "PCI:", and MIG adds the instance
 * to the address. */
static void
add_xid (gint64 time, const char *place)
{
  const char *slot = place + (g_str_has_prefix (place, "PCI:") ? strlen ("PCI:") : 0);
  const char *end = strstr (slot, "): ");
  guint64 xid = end != NULL ? g_ascii_strtoull (end + strlen ("): "), NULL, 10) : 0;
  Entry entry = { time, (guint) xid };

  if (xid > G_MAXINT || gpu_xid_get_gravity (entry.xid) == GPU_XID_SOFTWARE)
    return;

  g_strlcpy (entry.slot, slot, MIN (strcspn (slot, " .)") + 1, sizeof entry.slot));
  g_queue_push_tail (&entries, g_memdup2 (&entry, sizeof entry));
  if (entries.length > MAX_ENTRIES)
    g_free (g_queue_pop_head (&entries));
}

/* "PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT". Only the start of the text counts, since a program
 * can have its name, or more, put into the rest. */
static void
parse_record (const char *record)
{
  static const char xid_start[] = ";NVRM: Xid (";
  const char *text = g_ascii_isdigit (*record) ? strchr (record, ';') : NULL;
  g_auto (GStrv) fields = NULL;
  gint64 time;

  if (text != NULL && g_str_has_prefix (text, ";NVRM: loading NVIDIA "))
    g_queue_clear_full (&entries, g_free);
  if (text == NULL || !g_str_has_prefix (text, xid_start))
    return;

  fields = g_strsplit (record, ",", 4);
  if (g_strv_length (fields) == 4
      && g_ascii_string_to_signed (fields[2], 10, G_MININT64 / 2, G_MAXINT64 / 2, &time, NULL))
    add_xid (time, text + strlen (xid_start));
}

static FILE *
open_log (void)
{
  static char buffer[MAX_RECORD];
  int fd = open ("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  FILE *file = fd >= 0 ? fdopen (fd, "r") : NULL;

  if (file != NULL)
    setvbuf (file, buffer, _IOFBF, sizeof buffer);
  return file;
}

/* Returns 0, or an errno. */
static int
catch_up (void)
{
  char record[MAX_RECORD];

  if (log_file == NULL && (log_file = open_log ()) == NULL)
    return errno;

  /* EPIPE says that the kernel has written over some records. */
  do
    {
      clearerr (log_file);
      while (fgets (record, sizeof record, log_file) != NULL)
        parse_record (record);
    }
  while (ferror (log_file) && (errno == EPIPE || errno == EINTR));
  return ferror (log_file) && errno != EAGAIN ? errno : 0;
}

static void
sum_up (const char *address, GpuRecord *record)
{
  gint64 now = g_get_monotonic_time ();
  const Entry *gravest = NULL;
  guint count = 0;

  for (const GList *item = entries.head; item != NULL; item = item->next)
    {
      const Entry *entry = item->data;

      if (now - entry->time > G_TIME_SPAN_DAY || !g_str_has_prefix (address, entry->slot)
          || address[strlen (entry->slot)] != '.')
        continue;

      count++;
      if (gravest == NULL || gpu_xid_get_gravity (entry->xid) >= gpu_xid_get_gravity (gravest->xid))
        gravest = entry;
    }

  gpu_record_set_uint (record, ROW (RECENT_XIDS), count);
  if (gravest != NULL)
    {
      gpu_record_set_uint (record, ROW (XID), gravest->xid);
      gpu_record_set_uint (record, ROW (XID_AGE), MAX (now - gravest->time, 0) / G_USEC_PER_SEC);
    }
}

void
gpu_nvidia_read_log (const GpuFoundCard *card, GpuReading *reading)
{
  const char *address = gpu_record_get_pointer (card->record, GPU_CARD_ROW_PCI_ADDRESS);
  int code;

  if (address == NULL || !gpu_wants_rows (&reading->wants, ROW (RECENT_XIDS), ROW (XID_AGE)))
    return;

  G_LOCK (log);
  code = catch_up ();
  if (code == 0)
    sum_up (address, reading->record);
  G_UNLOCK (log);

  /* A container has no such file. */
  for (guint row = ROW (RECENT_XIDS); code != 0 && row <= ROW (XID_AGE); row++)
    gpu_record_set_missing (reading->record, row,
                            code == EMFILE || code == ENFILE || code == ENOMEM ? GPU_CELL_REFUSED
                                                                               : GPU_CELL_FORBIDDEN,
                            code);
}
