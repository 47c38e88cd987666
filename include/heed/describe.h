/* What a cache, a model or a run holds. */
#ifndef HEED_DESCRIBE_H
#define HEED_DESCRIBE_H

#include <heed/runtime.h>

HEED_BEGIN_C

/* Gives a JSON object, whose "kind" is "cache", "model" or "run". The caller frees *json. `path`
 * may also be a model's name. */
heed_status heed_describe(const char *path, char **json, const heed_runtime *runtime,
                          heed_error *error);

HEED_END_C

#endif
