/* What is wrong with a card's link to its slot, and with its direct links. */

#include "gpu-rules-links-private.h"

#include <string.h>

#include "cards/gpu-card-private.h"
#include "util/gpu-sysfs-private.h"

#define FACT(name) GPU_CARD_ROW_##name
#define ROW(name) GPU_MONITOR_ROW_##name

/* NVIDIA's cards compute in P0 to P2, and turn their link down in the later states. */
constexpr int LAST_FAST_STATE = 2;

constexpr int BUSY_PERCENT = 80;

#define SLOT_REMEDY "Reseat the card, and check its riser"

/* amdgpu's power management turns a Radeon's link down as it likes, and tells of no state. */
static gboolean
should_have_full_link (const GpuEvidence *self)
{
  return gpu_record_get_enum (self->reading, ROW (STATE)) == GPU_MONITOR_STATE_ACTIVE
         && gpu_record_get_uint (self->reading, ROW (PERFORMANCE_STATE)) <= LAST_FAST_STATE
         && gpu_card_get_kind (self->card) != GPU_CARD_KIND_VIRTUAL
         && gpu_card_get_kind (self->card) != GPU_CARD_KIND_INTEGRATED
         && (gpu_card_get_vendor_id (self->card) != GPU_VENDOR_AMD
             || strstr (gpu_card_get_name (self->card) ?: "", "Instinct") != NULL);
}

char *
gpu_rules_test_narrow_link (const GpuEvidence *self)
{
  guint lanes = gpu_record_get_uint (self->reading, ROW (LINK_WIDTH))
                    ?: gpu_record_get_uint (self->facts, FACT (LINK_WIDTH));
  guint possible = gpu_record_get_uint (self->facts, FACT (MAX_LINK_WIDTH));
  guint slot = gpu_record_get_uint (self->facts, FACT (SLOT_LINK_WIDTH));

  if (slot > 0)
    possible = MIN (possible, slot);
  if (lanes == 0 || lanes >= possible || !should_have_full_link (self))
    return NULL;

  return g_strdup_printf ("The PCI Express link is x%u, and %s do x%u. " SLOT_REMEDY
                          " and whether the slot shares its lanes.",
                          lanes, slot > 0 ? "the card and its slot can both" : "the card can",
                          possible);
}

/* A guest that sees no port can't tell a slow link from an older host. */
char *
gpu_rules_test_slow_link (const GpuEvidence *self)
{
  double speed = gpu_record_get_double (self->reading, ROW (LINK_SPEED));
  double card = gpu_record_get_double (self->facts, FACT (MAX_LINK_SPEED));
  double slot = gpu_record_get_double (self->facts, FACT (SLOT_LINK_SPEED));
  gboolean busy = gpu_record_get_double (self->reading, ROW (UTILIZATION)) >= BUSY_PERCENT;
  char texts[2][G_ASCII_DTOSTR_BUF_SIZE];

  if (!(busy && speed < card && speed < slot && should_have_full_link (self)))
    return NULL;

  return g_strdup_printf (
      "Under load the PCI Express link runs at %s GT/s, and the card and its slot can both do %s. " SLOT_REMEDY
      " and the slot's setting in the firmware.",
      g_ascii_dtostr (texts[0], sizeof texts[0], speed),
      g_ascii_dtostr (texts[1], sizeof texts[1], MIN (card, slot)));
}

char *
gpu_rules_test_fabric (const GpuEvidence *self)
{
  GpuFabricState state = gpu_record_get_enum (self->reading, ROW (FABRIC_STATE));

  if (state == GPU_FABRIC_STATE_UNKNOWN || state == GPU_FABRIC_STATE_JOINED)
    return NULL;
  return g_strdup_printf ("The card %s its NVLink fabric, so no job can use it. Check that "
                          "nvidia-fabricmanager runs, and read its log.",
                          state == GPU_FABRIC_STATE_FAILED ? "failed to join" : "has not joined");
}

/* XGMI's counts are uneven by design, so only NVIDIA's cards have peers. */
GPtrArray *
gpu_rules_list_peers (GpuCard *card)
{
  GPtrArray *cards;

  if (gpu_card_get_vendor_id (card) != GPU_VENDOR_NVIDIA)
    return g_ptr_array_new ();

  cards = gpu_card_dup_siblings (card);
  for (guint i = cards->len; i-- > 0;)
    if (gpu_card_get_vendor_id (cards->pdata[i]) != GPU_VENDOR_NVIDIA
        || gpu_card_get_device_id (cards->pdata[i]) != gpu_card_get_device_id (card))
      g_ptr_array_remove_index (cards, i);
  return cards;
}

/* The number of links that are up, or -1 where that says nothing. MIG switches them off. */
static int
count_links (const GpuRecord *facts, gboolean *switched)
{
  g_auto (GpuHeldCell) links = gpu_record_hold (facts, FACT (DIRECT_LINKS));

  if (links.cell.state != GPU_CELL_PRESENT || gpu_record_get_uint (facts, FACT (MIG_ENABLED)))
    return -1;

  *switched = g_strv_contains (links.cell.value.p, "switch");
  return (int) g_strv_length (links.cell.value.p);
}

static char *
compare_with_peers (const GpuEvidence *self, gboolean switched, const char *remedy)
{
  gboolean has_switch = FALSE;
  int own = count_links (self->facts, &has_switch), most = own;
  g_autoptr (GPtrArray) peers = NULL;
  GpuCard *best = NULL;

  /* With no switch, a card that has no link may just have no bridge. */
  if (own < 0 || (!switched && (own == 0 || has_switch))
      || gpu_record_get_enum (self->reading, ROW (STATE)) != GPU_MONITOR_STATE_ACTIVE
      || gpu_record_has_word (self->reading, ROW (FAILED_READINGS), "mig-enabled")
      || gpu_record_has_word (self->reading, ROW (FORBIDDEN_READINGS), "mig-enabled"))
    return NULL;

  peers = gpu_rules_list_peers (self->card);
  for (guint i = 0; i < peers->len; i++)
    {
      int count = count_links (gpu_record_of (peers->pdata[i]), &has_switch);

      if (count > most && has_switch == switched)
        {
          most = count;
          best = peers->pdata[i];
        }
    }
  return best == NULL ? NULL
                      : g_strdup_printf ("The card has %d NVLinks up, and %s has %d. %s", own,
                                         gpu_card_get_id (best), most, remedy);
}

char *
gpu_rules_test_links_down (const GpuEvidence *self)
{
  return compare_with_peers (self, TRUE,
                             "Read the fabric manager's log, and reset the cards or reboot.");
}

char *
gpu_rules_test_fewer_links (const GpuEvidence *self)
{
  return compare_with_peers (self, FALSE, "Check its bridges.");
}
