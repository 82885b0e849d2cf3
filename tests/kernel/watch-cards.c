/* Prints the card list as a handler of items-changed sees it, as one line of JSON for each signal.
 * With --eager it also refreshes the list without pause, to catch a card that is half gone. */

#include <gpudev/gpudev.h>
#include <stdio.h>

static void
print_cards (GListModel *cards)
{
  printf ("{\"cards\":[");
  for (guint i = 0; i < g_list_model_get_n_items (cards); i++)
    {
      g_autoptr (GpuAttributes) card = g_list_model_get_item (cards, i);
      g_autofree char *json = gpu_attributes_to_json (card);

      printf ("%s%s", i > 0 ? "," : "", g_strdelimit (json, "\n", ' '));
    }
  printf ("]}\n");
  fflush (stdout);
}

static gboolean
refresh (gpointer cards)
{
  gpu_card_list_refresh (cards);
  return G_SOURCE_CONTINUE;
}

int
main (int argc, char **argv)
{
  GpuCardList *cards = gpu_card_list_get_default ();

  g_signal_connect (cards, "items-changed", G_CALLBACK (print_cards), NULL);
  if (argc > 1 && g_str_equal (argv[1], "--eager"))
    g_idle_add (refresh, cards);

  print_cards (G_LIST_MODEL (cards));
  for (;;)
    g_main_context_iteration (NULL, TRUE);
}
