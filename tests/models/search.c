#include "models/gain/sets/search.h"
#include "io/formats/table.h"
#include "tests/support/support.h"

#include <gsl/gsl_statistics.h>
#include <math.h>

/* Cosines between seeded representations: a common part, a cluster's, and the class's own. */
static const similarity_matrix *clustered_similarity(void) {
    enum { DIMENSIONS = 64, CLUSTERS = 12 };
    const float *centres = random_floats(CLUSTERS * DIMENSIONS, 1, 1);
    float *points = random_floats(HEED_CLASS_COUNT * DIMENSIONS, 1, 2);
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        float *point = points + label * DIMENSIONS, length = 0;
        for (size_t i = 0; i < DIMENSIONS; i++) {
            point[i] =
                fmaxf(0, 0.7f * point[i] +
                             centres[label * CLUSTERS / HEED_CLASS_COUNT * DIMENSIONS + i] + 0.1f);
            length += point[i] * point[i];
        }
        for (size_t i = 0; i < DIMENSIONS; i++)
            point[i] /= sqrtf(length);
    }
    similarity_matrix *similarity = NEW(similarity_matrix, 1);
    for (size_t a = 0; a < HEED_CLASS_COUNT; a++)
        for (size_t b = 0; b < HEED_CLASS_COUNT; b++)
            for (size_t i = 0; i < DIMENSIONS; i++)
                similarity->at[a][b] += points[a * DIMENSIONS + i] * points[b * DIMENSIONS + i];
    return similarity;
}

static class_pool authors_pool(void) {
    table baseline;
    ASSERT_OK(table_read(test_arena, shared_data("gain-paper/baseline.csv"),
                         (const char *[]){"images", "correct", NULL}, &baseline, &test_error));
    class_pool pool = {.count = HEED_CLASS_COUNT, .similarity = clustered_similarity()};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        double images, correct;
        ASSERT_OK(table_number(&baseline, &baseline.rows[label], "images", &images, &test_error));
        ASSERT_OK(table_number(&baseline, &baseline.rows[label], "correct", &correct, &test_error));
        pool.labels[label] = (uint16_t)label;
        pool.difficulty[label] = 1 - correct / images;
    }
    return pool;
}

typedef struct {
    double low, high, widest_gap;
} spread;

/* Over consecutive sets, by the definitions rather than by the search's running sums. */
static spread spread_of(const class_pool *pool, const task_set *sets, size_t count,
                        heed_property property) {
    spread found = {INFINITY, -INFINITY, 0};
    for (size_t i = 0; i < count; i++) {
        const double value = property == HEED_DIFFICULTY
                                 ? set_difficulty(&sets[i], pool)
                                 : set_similarity(&sets[i], pool->similarity);
        cr_assert(isfinite(value));
        found = (spread){fmin(found.low, value), fmax(found.high, value),
                         i ? fmax(found.widest_gap, value - found.high) : 0};
    }
    return found;
}

static void expect_held(const class_pool *pool, const task_set *sets, size_t count,
                        heed_property property) {
    const spread held = spread_of(pool, sets, count, property);
    cr_expect(held.high - held.low <= 0.01, "%s: %g to %g", sets->group, held.low, held.high);
}

static void expect_spread(const class_pool *pool, const task_set *sets, size_t count,
                          heed_property property, spread wanted) {
    const spread varied = spread_of(pool, sets, count, property);
    cr_log_info("%s: %.3f to %.3f", sets->group, varied.low, varied.high);
    cr_expect(varied.low < wanted.low && varied.high > wanted.high, "%g to %g", varied.low,
              varied.high);
    cr_expect(varied.widest_gap < 1.6 * (varied.high - varied.low) / (double)(count - 1));
    for (size_t i = 0; i < count; i++)
        cr_expect_eq(set_size(&sets[i]), 50);
}

Test(search, a_thousand_classes_give_the_papers_design_with_the_others_held) {
    const class_pool pool = authors_pool();
    set_list list;
    ASSERT_OK(sets_create(test_arena, &list, &test_error));
    ASSERT_OK(search_sets(&pool, 0, &(heed_runtime){0}, &list, &test_error));
    cr_assert_eq(list.count, 85);
    const task_set *difficulty = list.sets, *size = difficulty + 25, *similarity = size + 20;
    expect_spread(&pool, difficulty, 25, HEED_DIFFICULTY, (spread){0.07, 0.76});
    expect_held(&pool, difficulty, 25, HEED_SIMILARITY);
    expect_spread(&pool, similarity, 40, HEED_SIMILARITY, (spread){0.42, 0.75});
    expect_held(&pool, similarity, 40, HEED_DIFFICULTY);
    expect_held(&pool, size, 20, HEED_DIFFICULTY);
    expect_held(&pool, size, 20, HEED_SIMILARITY);

    const size_t sizes[] = {2, 4, 8, 16, 32, 64, 96, 128, 192, 256};
    for (size_t i = 0; i < 20; i++)
        cr_expect_eq(set_size(&size[i]), sizes[i / 2]);
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        size_t uses = 0; /* 1,596 places for 1,000 classes: twice each is the least overlap */
        for (size_t i = 0; i < 20; i++)
            uses += size[i].has[label];
        cr_assert(uses == 1 || uses == 2, "class %zu is in %zu size sets", label, uses);
    }
}

Test(search, a_covarying_design_crosses_all_three_properties) {
    enum { SETS = 40 };
    const class_pool pool = authors_pool();
    set_list list;
    ASSERT_OK(sets_create(test_arena, &list, &test_error));
    ASSERT_OK(search_covarying_sets(&pool, 0, &(heed_runtime){0}, &list, &test_error));
    cr_assert_eq(list.count, SETS);
    double values[HEED_PROPERTY_COUNT][SETS];
    for (size_t i = 0; i < SETS; i++) {
        values[HEED_DIFFICULTY][i] = set_difficulty(&list.sets[i], &pool);
        values[HEED_SIZE][i] = log2((double)set_size(&list.sets[i]));
        values[HEED_SIMILARITY][i] = set_similarity(&list.sets[i], pool.similarity);
    }
    const double least_span[HEED_PROPERTY_COUNT] = {0.3, 7, 0.2};
    for (heed_property a = 0; a < HEED_PROPERTY_COUNT; a++) {
        const heed_property b = (a + 1) % HEED_PROPERTY_COUNT;
        const double low = gsl_stats_min(values[a], 1, SETS),
                     high = gsl_stats_max(values[a], 1, SETS);
        const double r = gsl_stats_correlation(values[a], 1, values[b], 1, SETS);
        cr_log_info("%s: %.3f to %.3f, r = %.2f with the next", heed_property_names[a], low, high,
                    r);
        cr_expect(high - low >= least_span[a] && fabs(r) < 0.3);
    }
}

static set_list small_design(const class_pool *pool, uint64_t seed, int threads) {
    set_list list;
    ASSERT_OK(sets_create(test_arena, &list, &test_error));
    ASSERT_OK(search_sets(pool, seed, &(heed_runtime){.threads = threads}, &list, &test_error));
    return list;
}

Test(search, the_fewest_classes_give_distinct_sets_at_any_thread_count) {
    class_pool pool = {.count = MIN_DESIGN_CLASSES, .similarity = clustered_similarity()};
    for (size_t i = 0; i < pool.count; i++) {
        pool.labels[i] = (uint16_t)(50 * i);
        pool.difficulty[50 * i] = (double)(i * i % 7) / 10;
    }
    const set_list list = small_design(&pool, 3, 1);
    set_list covarying;
    ASSERT_OK(sets_create(test_arena, &covarying, &test_error));
    ASSERT_OK(search_covarying_sets(&pool, 3, &(heed_runtime){0}, &covarying, &test_error));
    cr_assert_eq(covarying.count, 12);
    cr_assert_arr_eq(list.sets, small_design(&pool, 3, 7).sets, list.count * sizeof(task_set));
    for (const task_set *a = list.sets; a < list.sets + list.count; a++)
        for (const task_set *b = list.sets; b < a; b++)
            cr_assert(strcmp(a->group, b->group) != 0 ||
                      memcmp(a->has, b->has, sizeof a->has) != 0);
}
