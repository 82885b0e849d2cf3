/* A fake libcudart. [driver] has version. */

#include "fake.h"

FAKE_EXPORT int
cudaRuntimeGetVersion (int *version)
{
  FAKE_ENTER ("driver");
  *version = (int) fake_get_int ("driver", "version", 0);
  return 0;
}
