#include "io/fs/inputs.h"

#include "io/fs/checksum.h"
#include "io/fs/range.h"
#include "io/fs/walk.h"

#include <string.h>
#include <unistd.h>

heed_status inputs_expand(arena *owner, const char *given, buffer *paths, heed_error *error) {
    const bool literal = path_is_standard_input(given) || path_exists(given);
    const size_t count = literal ? 1 : range_count(given);
    for (size_t i = 0; i < count; i++) {
        const char *path = arena_printf(owner, "%s", literal ? given : range_path(given, i).text);
        TRY(arena_check(owner, error));
        if (!literal && !path_exists(path))
            return FAIL_ERRNO(error, path, "open");
        TRY(buffer_append(paths, &path, sizeof path, error));
    }
    return HEED_OK;
}

static heed_status list_paths(arena *owner, const char *const *given, size_t count,
                              input_list *inputs, heed_error *error) {
    buffer *paths;
    size_t readers = 0; /* of standard input */
    TRY(buffer_create(owner, &paths, error));
    for (size_t i = 0; i < count; i++) {
        readers += path_is_standard_input(given[i]);
        TRY(inputs_expand(owner, given[i], paths, error));
    }
    if (readers > 1 || (readers == 1 && isatty(STDIN_FILENO)))
        return FAIL(error, HEED_BAD_ARGUMENT, "give '-' once, and pipe an archive in");
    *inputs = (input_list){paths->data, paths->size / sizeof(char *)};
    return HEED_OK;
}

heed_status inputs_check(const char *const *given, size_t count, heed_error *error) {
    SCOPED_ARENA(scratch);
    return list_paths(&scratch, given, count, &(input_list){0}, error);
}

/* Inputs are known by size and time, since reading them to compare would take minutes. The sum of
 * their stamps does not depend on their order, or on where they now lie. Each one's name counts,
 * since it may give the class. */
heed_status inputs_resolve(arena *owner, const char *const *given, size_t count, const char *output,
                           input_list *inputs, heed_error *error) {
    size_t bytes = 0;
    uint64_t stamp = 0;
    TRY(list_paths(owner, given, count, inputs, error));
    for (size_t i = 0; i < inputs->count; i++) {
        input_summary summary;
        TRY(input_summarise(inputs->paths[i], output, &summary, error));
        inputs->piped |= path_is_pipe(inputs->paths[i]);
        bytes += summary.bytes;
        const file_path name = path_simplify(inputs->paths[i]);
        const char *base = path_base(name.text);
        stamp += checksum(base, strlen(base), summary.stamp);
    }
    inputs->bytes = inputs->piped ? 0 : bytes;
    return json_doc_pack(owner, &inputs->description, error, "{s:i, s:I, s:s, s:o*}", "count",
                         (int)inputs->count, "bytes", (json_int_t)bytes, "stamp",
                         checksum_format(stamp).text, "piped", inputs->piped ? json_true() : NULL);
}
