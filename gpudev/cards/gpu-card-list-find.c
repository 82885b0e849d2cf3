/* Finds a card by its key. */

#include "gpu-card-private.h"

#include "devices/gpu-key-private.h"
#include "util/gpu-error-private.h"

static gboolean
holds (GpuCard *card, guint row, const char *text)
{
  g_auto (GpuHeldCell) held = gpu_record_hold (gpu_record_of (card), row);

  return text != NULL && held.cell.state == GPU_CELL_PRESENT
         && g_ascii_strcasecmp (held.cell.value.p, text) == 0;
}

static gboolean
matches (const GpuKey *key, GpuCard *card, guint position)
{
  /* With an API's prefix, it names a device. */
  if (key->apis != 0 && key->apis != GPU_API_ALL)
    return FALSE;

  /* An instance has its card's address, and no place in the list. */
  if (gpu_card_get_kind (card) == GPU_CARD_KIND_INSTANCE)
    return holds (card, GPU_CARD_ROW_ID, key->text) || holds (card, GPU_CARD_ROW_UUID, key->uuid);

  return position == key->number || holds (card, GPU_CARD_ROW_ID, key->text)
         || holds (card, GPU_CARD_ROW_PCI_ADDRESS, key->address)
         || holds (card, GPU_CARD_ROW_UUID, key->uuid)
         || holds (card, GPU_CARD_ROW_PRIMARY_NODE, key->node)
         || holds (card, GPU_CARD_ROW_RENDER_NODE, key->node)
         || holds (card, GPU_CARD_ROW_COMPUTE_NODE, key->node);
}

void
gpu_card_list_offer_keys (GpuCardList *self, GpuNearest *nearest)
{
  g_autoptr (GPtrArray) cards = gpu_card_add_instances (gpu_card_list_list_cards (self));

  for (guint i = 0; i < cards->len; i++)
    {
      GpuCard *card = cards->pdata[i];
      g_auto (GpuHeldCell) uuid = gpu_record_hold (gpu_record_of (card), GPU_CARD_ROW_UUID);
      const char *id = gpu_card_get_id (card);

      gpu_nearest_offer (nearest, id, NULL);
      gpu_nearest_offer (nearest, gpu_card_get_name (card), id);
      gpu_nearest_offer (nearest, gpu_card_get_pci_address (card), id);
      gpu_nearest_offer (nearest, uuid.cell.value.p, id);
    }
}

/**
 * gpu_card_list_find:
 * @self: a card list
 * @key: what names the card
 * @error: return location for an error
 *
 * Finds a card by its id, PCI address or UUID, its position in the list, or the path of one of its
 * device nodes, such as `/dev/dri/renderD128` or a link to that.
 *
 * An address may have a domain of any width, or none for domain 0. A UUID may start with `GPU-`,
 * and is known only after [method@Gpu.CardList.scan], which this does not start. Either may be in
 * any letter case. After a scan, the id or the UUID of a MIG instance finds that.
 *
 * Returns: (transfer full): the card
 *
 * Since: 0.2
 */
GpuCard *
gpu_card_list_find (GpuCardList *self, const char *key, GError **error)
{
  g_autoptr (GPtrArray) cards = NULL;
  g_auto (GpuKey) parsed = {};
  GpuNearest nearest = { key };

  g_return_val_if_fail (GPU_IS_CARD_LIST (self) && key != NULL, NULL);

  parsed = gpu_key_parse (key);
  cards = gpu_card_add_instances (gpu_card_list_list_cards (self));
  for (guint i = 0; i < cards->len; i++)
    if (matches (&parsed, cards->pdata[i], i))
      return g_object_ref (cards->pdata[i]);

  /* A number is a part of many an address, and near to none. */
  if (parsed.number == G_MAXUINT64)
    gpu_card_list_offer_keys (self, &nearest);
  return gpu_set_nearest_error (error, GPU_ERROR_NOT_FOUND, &nearest, "card");
}
