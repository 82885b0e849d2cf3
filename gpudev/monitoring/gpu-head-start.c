#include "gpu-head-start-private.h"

#include "backends/gpu-backend-private.h"
#include "cards/gpu-card-list-private.h"
#include "cards/gpu-card-private.h"
#include "devices/gpu-registry-private.h"

static gboolean
is_started_by (GpuCard *card, GpuApi apis)
{
  for (const GpuBackend *const *backend = gpu_backends; *backend != NULL; backend++)
    if ((apis & (*backend)->api) && gpu_backend_opens (*backend, gpu_card_get_kernel_driver (card)))
      return TRUE;
  return FALSE;
}

/* Asks for no more than the card's state, and never takes the answer. */
static GpuChannel *
open_card (GpuCard *card)
{
  GpuQuestion question = { g_get_monotonic_time (), 0, { .patient = TRUE } };
  GpuChannel *channel = gpu_channel_new (gpu_card_make_target (card));
  GpuReading *failure;

  gpu_channel_ask (channel, &question);

  /* This call connects. If that fails, the reading that follows will tell. */
  failure = gpu_channel_receive (channel);
  g_clear_pointer (&failure, gpu_reading_free);
  return channel;
}

GpuChannel *
gpu_head_start_new (GpuRegistry *registry, GpuApi apis)
{
  g_autoptr (GPtrArray) cards = NULL;

  apis &= gpu_registry_find_unscanned_apis (registry);
  if (apis == 0 || registry != gpu_registry_peek_default ())
    return NULL;

  /* The library starts for all of its cards at once, so one will do. */
  cards = gpu_card_list_list_cards (gpu_card_list_get_unwatched ());
  for (guint i = 0; i < cards->len; i++)
    if (is_started_by (cards->pdata[i], apis))
      return open_card (cards->pdata[i]);
  return NULL;
}
