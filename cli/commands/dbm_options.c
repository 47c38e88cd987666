#include "cli/commands/dbm_options.h"

#include <string.h>

const char *const DBM_SPLITS[] = {"test", "validation", "train", NULL};

heed_status dbm_parse_list(const char *option, const char *text, size_t room, size_t *counts,
                           double *reals, size_t *length, heed_error *error) {
    if (!text)
        return HEED_OK;
    SCOPED_ARENA(scratch);
    char *rest = arena_printf(&scratch, "%s", text);
    TRY(arena_check(&scratch, error));
    for (*length = 0; rest; ++*length) {
        if (*length == room)
            return FAIL(error, HEED_BAD_ARGUMENT, "%s takes at most %zu values", option, room);
        const setting item = {option, .count = counts ? counts + *length : NULL,
                              .real = reals ? reals + *length : NULL};
        rest += strspn(rest, " ");
        TRY(setting_assign(&item, strsep(&rest, ","), error));
    }
    return HEED_OK;
}
