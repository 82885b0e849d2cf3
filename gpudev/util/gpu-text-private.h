#pragma once

#include <glib.h>

/* A driver's or a file's bytes, up to the first NUL, as trimmed and valid UTF-8. */
char *gpu_text_from_bytes (const char *bytes, gsize length);

/* Spells the characters that a terminal would act on as \uXXXX. The JSON form leaves the C0
 * controls alone: the serializer has dealt with those inside strings, and the rest are layout. */
char *gpu_text_escape (const char *text);
char *gpu_text_escape_json (const char *json);

/* Whether a space-separated list, which may be NULL, holds the word. */
gboolean gpu_text_has_word (const char *list, const char *word);

/* The shortest spelling that reads back as the same number, whatever the locale. */
const char *gpu_text_from_double (char buffer[G_ASCII_DTOSTR_BUF_SIZE], double number);

/* Reads "major.minor" at the start of the text, which may be NULL. */
gboolean gpu_text_parse_version (const char *text, guint *major, guint *minor);

/* Whether the text starts with a version that is at least major.minor. */
gboolean gpu_text_version_at_least (const char *text, guint major, guint minor);

/* Spells a version that is packed into 10, 10 and 12 bits. */
char *gpu_text_from_version (guint32 version);

/* NULL for an all-zero UUID, which identifies nothing. */
char *gpu_text_from_uuid (const guint8 bytes[16]);

/* A PCI address as Linux spells it; NULL where a part is out of range. */
char *gpu_text_from_pci_address (guint32 domain, guint bus, guint device, guint function);

/* The same from any letter case and domain width, or NULL. With no domain, it is 0. */
char *gpu_text_normalize_pci_address (const char *text);

/* Such as "process 50 (python) of user ada", safe in a terminal. Any part may be 0 or NULL. */
char *gpu_text_describe_process (guint pid, const char *name, const char *user);
