#include "models/gain/sets/search.h"

#include "engine/core/progress.h"
#include "engine/core/trace.h"
#include "engine/sched/jobs.h"
#include "models/gain/eval/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The weights rank the aims: first hold, then hit the target, and then avoid overlap, which costs 1
 * for each shared class. */
static const double HELD_TOLERANCE = 0.004, HELD_WEIGHT = 1e4, VARIED_WEIGHT = 1e3;
enum { EXTREME_STARTS = 12, RETRIES = 3 };

heed_status check_pool_size(size_t classes, const char *train, const char *val, heed_error *error) {
    if (classes < MIN_DESIGN_CLASSES)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s and %s share %zu classes, too few for a design, which needs %d; give sets "
                    "of your own instead",
                    train, val, classes, MIN_DESIGN_CLASSES);
    return HEED_OK;
}

group_layout layout_of_group(heed_property varied, size_t classes) {
    static const double PAPER_SIZES[] = {2, 4, 8, 16, 32, 64, 96, 128, 192, 256};
    const double share = (double)classes / HEED_CLASS_COUNT;
    group_layout layout = {0};
    if (varied != HEED_SIZE) {
        /* Counts keep the paper's values down to 100 classes, since the statistics need them. */
        const double paper_count = varied == HEED_DIFFICULTY ? 25 : 40;
        layout.count = (size_t)fmax(4, round(paper_count * fmin(1, 10 * share)));
        for (size_t i = 0; i < layout.count; i++)
            layout.sizes[i] = (size_t)fmax(3, round(50 * share));
        return layout;
    }
    /* The ladder shrinks evenly on the log scale, and rungs that meet are merged. */
    const double exponent = log(fmax(4, 256 * share) / 2) / log(256 / 2.0);
    for (size_t rung = 0; rung < COUNT_OF(PAPER_SIZES); rung++) {
        const size_t size = (size_t)round(2 * pow(PAPER_SIZES[rung] / 2, exponent));
        if (layout.count == 0 || size > layout.sizes[layout.count - 1]) {
            layout.sizes[layout.count++] = size;
            layout.sizes[layout.count++] = size;
        }
    }
    return layout;
}

typedef struct {
    const heed_runtime *runtime;
    const class_pool *pool;
    heed_property varied;
    group_layout layout;
    set_goal goal; /* its `others` are the sets found so far */
    task_set found[MAX_GROUP_SETS];
    random_stream stream;
} group_search;

static property_goal *varied_goal(group_search *search) {
    return search->varied == HEED_DIFFICULTY ? &search->goal.difficulty : &search->goal.similarity;
}

static double varied_value(const group_search *search, const task_set *set) {
    if (search->varied == HEED_SIZE)
        return (double)set_size(set);
    return search->varied == HEED_DIFFICULTY ? set_difficulty(set, search->pool)
                                             : set_similarity(set, search->pool->similarity);
}

static heed_status accept(group_search *search, const set_candidate *best, heed_error *error) {
    if (isinf(best->cost))
        return FAIL(error, HEED_BAD_INPUT, "%zu classes are too few for distinct %s sets",
                    search->pool->count, heed_property_names[search->varied]);
    search->found[search->goal.other_count++] = best->set;
    return cancel_check(search->runtime, error);
}

/* A random start gives the least overlap. Near the ends of the range it may freeze short of the
 * target, and then a set that lies beyond the target is the better start. */
static heed_status find_set(group_search *search, const task_set *beyond, heed_error *error) {
    set_candidate best = {.cost = INFINITY};
    for (int attempt = 0; attempt <= RETRIES && !best.on_target; attempt++)
        anneal_set(search->pool, &search->goal, attempt % 2 ? beyond : NULL, &search->stream,
                   &best);
    return accept(search, &best, error);
}

/* A random class and those most like it. Tight clusters are too rare to meet by chance. */
static task_set draw_cluster(group_search *search) {
    const class_pool *pool = search->pool;
    const float *likeness =
        pool->similarity->at[pool->labels[random_below(&search->stream, (uint32_t)pool->count)]];
    task_set cluster = {0};
    for (size_t member = 0; member < search->goal.size; member++) {
        const uint16_t *nearest = NULL;
        for (const uint16_t *label = pool->labels; label < pool->labels + pool->count; label++)
            if (!cluster.has[*label] && (!nearest || likeness[*label] > likeness[*nearest]))
                nearest = label;
        cluster.has[nearest ? *nearest : 0] = true;
    }
    return cluster;
}

/* `beyond` is a value past the end of the range, which pulls the set as far as it can go. */
static heed_status find_extreme(group_search *search, double beyond, heed_error *error) {
    *varied_goal(search) = (property_goal){beyond, 0, VARIED_WEIGHT};
    search->goal.overlap_weight = 0;
    set_candidate best = {.cost = INFINITY};
    for (int start = 0; start < EXTREME_STARTS; start++) {
        const task_set cluster = draw_cluster(search);
        anneal_set(search->pool, &search->goal, start % 3 ? &cluster : NULL, &search->stream,
                   &best);
    }
    return accept(search, &best, error);
}

/* Finds both ends, and then fills the range from the outside in, where there is most choice. */
static heed_status spread_property(group_search *search, heed_error *error) {
    const size_t count = search->layout.count;
    search->goal.size = search->layout.sizes[0];
    TRY(find_extreme(search, -2, error));
    TRY(find_extreme(search, 2, error));
    const double lowest = varied_value(search, &search->found[0]);
    const double step = (varied_value(search, &search->found[1]) - lowest) / (double)(count - 1);
    search->goal.overlap_weight = 1;
    for (size_t next = 2; next < count; next++) {
        const size_t rank = next % 2 ? count - 1 - next / 2 : next / 2;
        *varied_goal(search) =
            (property_goal){lowest + (double)rank * step, fabs(step) / 4, VARIED_WEIGHT};
        TRY(find_set(search, &search->found[next - 2], error));
    }
    return HEED_OK;
}

/* The smallest first, as they have the least choice. */
static heed_status climb_sizes(group_search *search, heed_error *error) {
    search->goal.overlap_weight = 1;
    for (size_t next = 0; next < search->layout.count; next++) {
        search->goal.size = search->layout.sizes[next];
        TRY(find_set(search, NULL, error));
    }
    return HEED_OK;
}

static int compare_varied(const void *a, const void *b, void *search) {
    const int order = COMPARE(varied_value(search, a), varied_value(search, b));
    return order ? order : memcmp(a, b, sizeof(task_set));
}

static heed_status search_group(void *searches, size_t job, size_t worker, heed_error *error) {
    (void)worker;
    group_search *search = (group_search *)searches + (HEED_PROPERTY_COUNT - 1 - job);
    SCOPED_SPAN(search->runtime, "search sets");
    TRY((search->varied == HEED_SIZE ? climb_sizes : spread_property)(search, error));
    qsort_r(search->found, search->layout.count, sizeof(task_set), compare_varied, search);
    return HEED_OK;
}

static set_goal held_at_the_mean(const class_pool *pool) {
    task_set everything = {0};
    for (size_t i = 0; i < pool->count; i++)
        everything.has[pool->labels[i]] = true;
    return (set_goal){
        .difficulty = {set_difficulty(&everything, pool), HELD_TOLERANCE, HELD_WEIGHT},
        .similarity = {set_similarity(&everything, pool->similarity), HELD_TOLERANCE, HELD_WEIGHT}};
}

heed_status search_sets(const class_pool *pool, uint64_t seed, const heed_runtime *runtime,
                        set_list *sets, heed_error *error) {
    SCOPED_ARENA(scratch);
    group_search *searches = ARENA_NEW(&scratch, group_search, HEED_PROPERTY_COUNT);
    TRY(arena_check(&scratch, error));
    const set_goal held = held_at_the_mean(pool);
    for (heed_property varied = 0; varied < HEED_PROPERTY_COUNT; varied++) {
        searches[varied] = (group_search){runtime, pool,
                                          varied,  layout_of_group(varied, pool->count),
                                          held,    .stream = random_open(seed, "design", varied)};
        searches[varied].goal.others = searches[varied].found;
    }
    TRY(jobs_run(runtime, HEED_PROPERTY_COUNT, search_group, searches, error));

    for (group_search *search = searches; search < searches + HEED_PROPERTY_COUNT; search++)
        for (size_t i = 0; i < search->layout.count; i++) {
            stpcpy(search->found[i].group, heed_property_names[search->varied]);
            TRY(sets_add(sets, &search->found[i], error));
        }
    return HEED_OK;
}

/* The covarying group */

enum { CORNERS = 4 };

/* Both properties cannot be at their ends at once. Halfway to each is the most that a convex range
 * is sure to allow. */
static const double CORNER_REACH = 0.5;

group_layout covarying_layout(size_t classes) {
    const group_layout twice = layout_of_group(HEED_SIZE, classes);
    group_layout layout = {twice.count / 2 * CORNERS};
    for (size_t i = 0; i < layout.count; i++)
        layout.sizes[i] = twice.sizes[i / CORNERS * 2];
    return layout;
}

/* The low and the high level of a property at the search's size, with the other held. */
static heed_status find_levels(group_search *search, heed_property varied, property_goal levels[2],
                               heed_error *error) {
    const set_goal held = search->goal;
    search->varied = varied;
    const double mean = varied_goal(search)->value;
    for (size_t high = 0; high < 2; high++) {
        TRY(find_extreme(search, high ? 2 : -2, error));
        const double reach = CORNER_REACH * (varied_value(search, &search->found[0]) - mean);
        levels[high] = (property_goal){mean + reach, fabs(reach) / 8, VARIED_WEIGHT};
        search->goal = held;
    }
    return HEED_OK;
}

static heed_status search_corners(void *searches, size_t job, size_t worker, heed_error *error) {
    (void)worker;
    group_search *search = (group_search *)searches + job;
    SCOPED_SPAN(search->runtime, "search sets");
    property_goal difficulty[2], similarity[2];
    TRY(find_levels(search, HEED_DIFFICULTY, difficulty, error));
    TRY(find_levels(search, HEED_SIMILARITY, similarity, error));
    search->goal.overlap_weight = 1;
    for (size_t corner = 0; corner < CORNERS; corner++) {
        search->goal.difficulty = difficulty[corner / 2];
        search->goal.similarity = similarity[corner % 2];
        const task_set cluster = draw_cluster(search);
        TRY(find_set(search, &cluster, error));
    }
    return HEED_OK;
}

heed_status search_covarying_sets(const class_pool *pool, uint64_t seed,
                                  const heed_runtime *runtime, set_list *sets, heed_error *error) {
    SCOPED_ARENA(scratch);
    const group_layout layout = covarying_layout(pool->count);
    const size_t sizes = layout.count / CORNERS;
    group_search *searches = ARENA_NEW(&scratch, group_search, sizes);
    TRY(arena_check(&scratch, error));
    for (size_t i = 0; i < sizes; i++) {
        searches[i] = (group_search){runtime, pool, .goal = held_at_the_mean(pool),
                                     .stream = random_open(seed, "covarying design", i)};
        searches[i].goal.size = layout.sizes[i * CORNERS];
        searches[i].goal.others = searches[i].found;
    }
    TRY(jobs_run(runtime, sizes, search_corners, searches, error));
    for (size_t i = 0; i < layout.count; i++) {
        task_set *set = &searches[i / CORNERS].found[i % CORNERS];
        stpcpy(set->group, COVARYING_GROUP);
        TRY(sets_add(sets, set, error));
    }
    return HEED_OK;
}
