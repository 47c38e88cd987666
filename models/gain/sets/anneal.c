#include "models/gain/sets/anneal.h"

#include <math.h>
#include <string.h>

enum { COOLING_STEPS = 100, PROPOSALS_PER_STEP = 1500 };
static const double HOT = 300, WARM = 10, COLD = 0.1; /* in the units of a goal's weights */

typedef struct {
    double difficulty, similarity, overlap; /* over the members; similarity over their pairs */
} set_sums;

/* With `links`, a swap is priced in constant time. Only an accepted one passes over the classes. */
typedef struct {
    const class_pool *pool;
    const set_goal *goal;
    uint16_t order[HEED_CLASS_COUNT]; /* labels: the members first, then the rest of the pool */
    double links[HEED_CLASS_COUNT];   /* by label: the summed similarity to the members */
    double uses[HEED_CLASS_COUNT];    /* by label: how many of the other sets have it */
    set_sums sums;
} annealer;

double set_difficulty(const task_set *set, const class_pool *pool) {
    double sum = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        sum += set->has[label] ? pool->difficulty[label] : 0;
    return sum / (double)set_size(set);
}

static double miss(property_goal goal, double value) {
    const double excess = fabs(value - goal.value) - goal.tolerance;
    return excess > 0 ? goal.weight * excess : 0;
}

static double property_cost(const set_goal *goal, set_sums sums) {
    const double size = (double)goal->size, pairs = size * (size - 1) / 2;
    return size * (miss(goal->difficulty, sums.difficulty / size) +
                   miss(goal->similarity, sums.similarity / pairs));
}

static double total_cost(const set_goal *goal, set_sums sums) {
    return property_cost(goal, sums) + goal->overlap_weight * sums.overlap;
}

static void choose_members(annealer *state, const task_set *start, random_stream *stream) {
    const class_pool *pool = state->pool;
    uint32_t shuffle[HEED_CLASS_COUNT];
    random_permutation(stream, shuffle, pool->count);
    size_t members = 0, others = state->goal->size;
    for (size_t i = 0; i < pool->count; i++) {
        const uint16_t label = pool->labels[shuffle[i]];
        const bool inside = start ? start->has[label] : i < state->goal->size;
        state->order[inside ? members++ : others++] = label;
    }
}

static void add_up(annealer *state) {
    const set_goal *goal = state->goal;
    for (size_t other = 0; other < goal->other_count; other++)
        for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
            state->uses[label] += goal->others[other].has[label];
    for (size_t i = 0; i < goal->size; i++) {
        const size_t member = state->order[i];
        state->sums.difficulty += state->pool->difficulty[member];
        state->sums.similarity += state->links[member];
        state->sums.overlap += state->uses[member];
        for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
            state->links[label] += state->pool->similarity->at[member][label];
    }
}

static set_sums sums_after_swap(const annealer *state, size_t leaving, size_t joining) {
    const class_pool *pool = state->pool;
    const float *row = pool->similarity->at[leaving];
    const double gained = state->links[joining] - row[joining];
    const double lost = state->links[leaving] - row[leaving];
    return (set_sums){state->sums.difficulty + pool->difficulty[joining] -
                          pool->difficulty[leaving],
                      state->sums.similarity + gained - lost,
                      state->sums.overlap + state->uses[joining] - state->uses[leaving]};
}

/* Metropolis's rule. Returns whether the set changed. */
static bool try_swap(annealer *state, double temperature, random_stream *stream) {
    const set_goal *goal = state->goal;
    uint16_t *member = &state->order[random_below(stream, (uint32_t)goal->size)];
    uint16_t *other =
        &state->order[goal->size +
                      random_below(stream, (uint32_t)(state->pool->count - goal->size))];
    const set_sums sums = sums_after_swap(state, *member, *other);
    const double rise = (total_cost(goal, sums) - total_cost(goal, state->sums)) / temperature;
    if (rise > 20 || (rise > 0 && random_between(stream, 0, 1) >= exp(-rise)))
        return false;

    const uint16_t leaving = *member, joining = *other;
    const float *lost = state->pool->similarity->at[leaving];
    const float *gained = state->pool->similarity->at[joining];
#pragma omp simd
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        state->links[label] += gained[label] - lost[label];
    *member = joining;
    *other = leaving;
    state->sums = sums;
    return true;
}

static void keep_if_best(const annealer *state, set_candidate *best) {
    const set_goal *goal = state->goal;
    const double cost = total_cost(goal, state->sums);
    if (cost >= best->cost)
        return;
    bool has[HEED_CLASS_COUNT] = {0};
    for (size_t i = 0; i < goal->size; i++)
        has[state->order[i]] = true;
    for (size_t other = 0; other < goal->other_count; other++)
        if (memcmp(has, goal->others[other].has, sizeof has) == 0)
            return;
    memcpy(best->set.has, has, sizeof has);
    best->cost = cost;
    best->on_target = property_cost(goal, state->sums) == 0;
}

void anneal_set(const class_pool *pool, const set_goal *goal, const task_set *start,
                random_stream *stream, set_candidate *best) {
    annealer state = {.pool = pool, .goal = goal};
    choose_members(&state, start, stream);
    add_up(&state);
    keep_if_best(&state, best);
    const double first = start ? WARM : HOT;
    for (int step = 0; step < COOLING_STEPS && best->cost > 0; step++) {
        const double temperature = first * pow(COLD / first, step / (COOLING_STEPS - 1.0));
        for (int proposal = 0; proposal < PROPOSALS_PER_STEP; proposal++)
            if (try_swap(&state, temperature, stream))
                keep_if_best(&state, best);
    }
}
