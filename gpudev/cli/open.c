#include "cli.h"

GpuCardList *
cli_open_cards (const CliOptions *options)
{
  return g_object_ref (gpu_card_list_get_default ());
}
