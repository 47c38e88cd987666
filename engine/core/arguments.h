/* Checks of what the C API is given, where a type admits more values than have a meaning. */
#ifndef HEED_ENGINE_CORE_ARGUMENTS_H
#define HEED_ENGINE_CORE_ARGUMENTS_H

#include "engine/core/error.h"

#include <heed/runtime.h>

enum { MAX_THREADS = 4096 };

/* For an enum whose values run from 0 to `last`. `type` is its name, such as "heed_isa". */
heed_status enum_check(const char *type, int value, int last, heed_error *error);

heed_status runtime_check(const heed_runtime *runtime, heed_error *error);

#endif
