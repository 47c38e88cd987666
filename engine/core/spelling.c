#include "engine/core/spelling.h"

#include "engine/core/numbers.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_NAME = 32 };

static bool alike(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest letters added, dropped, changed or swapped with a neighbour that turn a into b. */
static size_t count_slips(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t slips[LONGEST_NAME + 1][LONGEST_NAME + 1]; /* between the first i of a and j of b */
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t fewest = i + j;
            if (i > 0 && j > 0)
                fewest = min_size(min_size(slips[i - 1][j], slips[i][j - 1]) + 1,
                                  slips[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                fewest = min_size(fewest, slips[i - 2][j - 2] + 1);
            slips[i][j] = fewest;
        }
    return slips[a_length][b_length];
}

/* Near enough is a slip for every three letters, or one name that begins with the other. */
void spelling_offer(spelling *search, const char *known) {
    const size_t typed_length = strlen(search->typed), known_length = strlen(known);
    const size_t shorter = min_size(typed_length, known_length),
                 longer = max_size(typed_length, known_length);
    if (longer > LONGEST_NAME)
        return;
    const size_t distance = count_slips(search->typed, typed_length, known, known_length);
    const bool near =
        3 * distance <= longer || (shorter >= 3 && strncasecmp(search->typed, known, shorter) == 0);
    if (near && (!search->nearest || distance < search->distance))
        *search = (spelling){search->typed, known, distance};
}
