#include "io/fs/range.h"

#include "engine/core/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 18 };

typedef struct {
    const char *start, *end; /* its text, with the braces; start is NULL if there is none */
    size_t lowest, count;
    int width; /* to which numbers are padded with zeros */
} range;

static size_t count_digits(const char *text) {
    const size_t digits = strspn(text, "0123456789");
    return digits <= MAX_DIGITS ? digits : 0;
}

static range find_range(const char *text) {
    for (; (text = strchr(text, '{')); text++) {
        const char *from = text + 1;
        const size_t from_digits = count_digits(from);
        if (from_digits == 0 || strncmp(from + from_digits, "..", 2) != 0)
            continue;
        const char *to = from + from_digits + 2;
        const size_t to_digits = count_digits(to);
        if (to_digits == 0 || to[to_digits] != '}')
            continue;
        const size_t first = strtoull(from, NULL, 10), last = strtoull(to, NULL, 10);
        const bool padded = (*from == '0' && from_digits > 1) || (*to == '0' && to_digits > 1);
        return (range){text, to + to_digits + 1, min_size(first, last),
                       max_size(first, last) - min_size(first, last) + 1,
                       padded ? (int)max_size(from_digits, to_digits) : 0};
    }
    return (range){0};
}

size_t range_count(const char *pattern) {
    size_t count = 1;
    for (range found; (found = find_range(pattern)).start; pattern = found.end)
        if (__builtin_mul_overflow(count, found.count, &count))
            return SIZE_MAX;
    return count;
}

file_path range_path(const char *pattern, size_t index) {
    file_path path = {""};
    for (range found; (found = find_range(pattern)).start; pattern = found.end) {
        path = path_format("%s%.*s%0*zu", path.text, (int)(found.start - pattern), pattern,
                           found.width, found.lowest + index % found.count);
        index /= found.count;
    }
    return path_format("%s%s", path.text, pattern);
}
