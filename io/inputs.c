#include "io/inputs.h"

#include "io/checksum.h"
#include "io/members.h"

heed_status inputs_check(const char *const *given, size_t count, heed_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!path_exists(given[i]))
            return FAIL_ERRNO(error, given[i], "open");
    return HEED_OK;
}

/* Inputs are known by size and time, since reading them to compare would take minutes. The sum of
 * their stamps does not depend on their order, or on where they now lie. */
heed_status inputs_resolve(arena *owner, const char *const *given, size_t count, input_list *inputs,
                           heed_error *error) {
    uint64_t stamp = 0;
    *inputs = (input_list){given, count};
    for (size_t i = 0; i < count; i++) {
        input_summary summary;
        TRY(input_summarise(given[i], &summary, error));
        inputs->bytes += summary.bytes;
        stamp += summary.stamp;
    }
    return document_pack(owner, &inputs->description, error, "{s:i, s:I, s:s}", "count", (int)count,
                         "bytes", (json_int_t)inputs->bytes, "stamp", checksum_format(stamp).text);
}
