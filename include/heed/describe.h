/* What a cache, a model or a run holds. */
#ifndef HEED_DESCRIBE_H
#define HEED_DESCRIBE_H

#include <heed/runtime.h>

HEED_BEGIN_C

/* Gives the text of a JSON object, whose "kind" is "cache", "model", "run" or "sweep". On success
 * the caller releases *json with free(). `path` may also be one of HEED_MODEL_NAMES, which is
 * fetched if need be. Calls from different threads may run at once. */
heed_status heed_describe(const char *path, char **json, const heed_runtime *runtime,
                          heed_error *error);

HEED_END_C

#endif
