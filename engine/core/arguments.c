#include "engine/core/arguments.h"

heed_status enum_check(const char *type, int value, int last, heed_error *error) {
    if (value < 0 || value > last)
        return FAIL(error, HEED_BAD_ARGUMENT, "%d is not a %s, whose values are 0 to %d", value,
                    type, last);
    return HEED_OK;
}

heed_status runtime_check(const heed_runtime *runtime, heed_error *error) {
    if (runtime->threads < 0 || runtime->threads > MAX_THREADS)
        return FAIL(error, HEED_BAD_ARGUMENT, "threads must be from 0 to %d, not %d", MAX_THREADS,
                    runtime->threads);
    return enum_check("heed_isa", runtime->isa, HEED_ISA_AVX512, error);
}
