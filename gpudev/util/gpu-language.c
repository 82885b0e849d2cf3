#include "gpu-language-private.h"

#include <libintl.h>
#include <locale.h>
#include <string.h>

#include "config.h"
#include "gpu-prefix-private.h"

static constexpr char DOMAIN[] = "gpudev";

/* At load, because the window has its own text in this domain too. The locale and the default
 * domain are the application's to set. The portable file has no prefix, and uses the system's. */
[[gnu::constructor]] static void
bind_domain (void)
{
#ifndef GPU_PORTABLE
  g_autofree char *folder = gpu_prefix_locate (LOCALEDIR_FROM_LIBDIR);

  bindtextdomain (DOMAIN, folder);
#endif
  bind_textdomain_codeset (DOMAIN, "UTF-8");
}

const char *
gpu_translate (const char *text)
{
  return g_dgettext (DOMAIN, text);
}

const char *
gpu_translate_in (const char *context, const char *text)
{
  return g_dpgettext2 (DOMAIN, context, text);
}

const char *
gpu_translate_count (const char *one, const char *several, gulong count)
{
  return g_dngettext (DOMAIN, one, several, count);
}

char *
gpu_errno_to_english (int code)
{
  locale_t plain = newlocale (LC_ALL_MASK, "C", NULL);
  char *text = g_strdup (strerror_l (code, plain));

  freelocale (plain);
  return text;
}
