#include "engine/core/random.h"
#include "tests/support/support.h"

#include <math.h>

Test(random, permutations_are_uniform) {
    enum { DRAWS = 48000, ORDERS = 24 };
    int counts[4][4][4] = {0}; /* the first three places fix the fourth */
    for (uint64_t position = 0; position < DRAWS; position++) {
        uint32_t order[4];
        random_stream stream = random_open(7, "test", position);
        random_permutation(&stream, order, 4);
        counts[order[0]][order[1]][order[2]]++;
    }
    double chi_squared = 0, expected = (double)DRAWS / ORDERS;
    for (size_t i = 0; i < 64; i++) {
        const size_t a = i / 16, b = i / 4 % 4, c = i % 4;
        if (a != b && b != c && a != c)
            chi_squared += pow(counts[a][b][c] - expected, 2) / expected;
    }
    cr_assert(chi_squared < 49.7, "%g", chi_squared); /* p = 0.001 at 23 degrees */
}

static uint32_t first_bits(uint64_t seed, const char *purpose, uint64_t position) {
    random_stream stream = random_open(seed, purpose, position);
    return random_bits(&stream);
}

Test(random, a_stream_depends_on_each_part_of_its_key) {
    const uint32_t bits = first_bits(1, "a", 1);
    cr_assert_eq(first_bits(1, "a", 1), bits);
    cr_assert_neq(first_bits(2, "a", 1), bits);
    cr_assert_neq(first_bits(1, "b", 1), bits);
    cr_assert_neq(first_bits(1, "a", 1 + (UINT64_C(1) << 32)), bits);
}
