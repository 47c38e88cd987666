#include "perf/bench/convergence.h"

#include "engine/sched/jobs.h"
#include "io/formats/settings.h"
#include "io/formats/table.h"
#include "models/gain/gain_shape.h"
#include "models/gain/train/fit.h"
#include "models/gain/train/protocol.h"

#include <math.h>
#include <string.h>

/* A rate of 0 is the converged protocol's. */
static const double RATES[] = {0, 0.1, 0.03, 0.01, 0.003, 0.001};

/* Once a rate has taken this long, the lower ones are too slow to try. */
enum { SLOW_EPOCHS = 40 };

typedef struct {
    size_t first, classes, images; /* the set is a run of the cache's classes */
    heed_protocol protocol;
    feature_cache train, val;
    task_set set, present;
    network_head head;
    head_pass *pass;
    example_list own, others; /* of the validation cache */
    float *gain;              /* z's shape */
} contest;

static heed_status read_case(const table *sheet, const table_row *row, contest *game,
                             heed_error *error) {
    heed_protocol *protocol = &game->protocol;
    *protocol = heed_default_protocol();
    const setting columns[] = {
        {"first", .count = &game->first},
        {"classes", .count = &game->classes},
        {"images", .count = &game->images},
        {"shape", .choice = &protocol->shape, .choices = heed_gain_shape_names},
        {"intensity", .real = &protocol->intensity},
        {"answers", .choice = &protocol->answers, .choices = heed_answers_names}};
    for (const setting *column = columns; column < columns + COUNT_OF(columns); column++)
        if (setting_assign(column, table_text(sheet, row, column->name), error) != HEED_OK)
            return table_blame(sheet, row, error);
    return HEED_OK;
}

/* Keeps each class's first images alone. */
static heed_status trim_classes(arena *owner, feature_cache *cache, size_t images,
                                heed_error *error) {
    const feature_cache whole = *cache;
    cache_entry *entries = ARENA_NEW(owner, cache_entry, whole.summary.images);
    TRY(arena_check(owner, error));
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        const size_t count = min_size(images, cache_class_size(&whole, label));
        memcpy(entries + cache->class_start[label], whole.entries + whole.class_start[label],
               count * sizeof *entries);
        cache->class_start[label + 1] = cache->class_start[label] + count;
    }
    cache->entries = entries;
    return HEED_OK;
}

static heed_status choose_examples(arena *owner, contest *game, heed_error *error) {
    TRY(trim_classes(owner, &game->train, game->images, error));
    game->present = classes_present(&game->train);
    for (size_t label = 0, member = 0; label < HEED_CLASS_COUNT; label++) {
        game->set.has[label] = game->present.has[label] && member - game->first < game->classes;
        member += game->present.has[label];
    }
    const task_set rest = contrasted_classes(&game->val, &game->set, game->protocol.intensity);
    example_split own, others;
    TRY(split_examples(owner, &game->val, &game->set, &(heed_protocol){0}, &own, error));
    TRY(split_examples(owner, &game->val, &rest, &(heed_protocol){0}, &others, error));
    game->own = own.training;
    game->others = others.training;
    return thin_examples(owner, &game->others, game->own.count, error);
}

static heed_status open_case(arena *owner, const char *stem, const heed_runtime *runtime,
                             contest *game, heed_error *error) {
    weights_file weights;
    TRY(cache_open(owner, path_format("%s-train", stem).text, &game->train, error));
    TRY(cache_open(owner, path_format("%s-val", stem).text, &game->val, error));
    TRY(weights_open_for(owner, &game->train, NULL, runtime, &weights, error));
    TRY(head_load(owner, &weights, HEAD_TRAINABLE, runtime, &game->head, error));
    TRY(head_passes(owner, &game->head, 1, &game->pass, error));
    game->gain = ARENA_NEW(owner, float, shape_count(game->train.shape));
    return choose_examples(owner, game, error);
}

static const bool *answers_of(const contest *game) {
    return restricts_answers(&game->protocol, &game->train) ? game->present.has : NULL;
}

static double validation_loss(const contest *game, const float *gain) {
    const example_list sides[] = {game->own, game->others};
    const double shares[] = {game->protocol.intensity, 1 - game->protocol.intensity};
    double loss = 0;
    for (size_t side = 0; side < 2 && shares[side] > 0; side++)
        loss += shares[side] * gain_loss(&game->head, game->pass, &game->val, answers_of(game),
                                         sides[side], gain, NULL);
    return loss;
}

static heed_status try_rate(contest *game, double rate, double *loss, size_t *epochs,
                            heed_error *error) {
    SCOPED_ARENA(scratch);
    progress_meter meter = progress_start(game->head.runtime, "train", "examples", 1);
    game->protocol.lr = rate;
    const fit_plan plan = {&game->head,      &game->train,
                           &game->set,       protocol_resolve(game->protocol),
                           .checkpoint = "", .seconds_between_checkpoints = INFINITY,
                           .meter = &meter,  .answers = answers_of(game)};
    fitted_gain fitted;
    TRY(fit_gain(&scratch, &plan, game->pass, &fitted, error));
    gain_expand(plan.protocol.shape, game->train.shape, fitted.gain, game->gain);
    *loss = validation_loss(game, game->gain);
    *epochs = fitted.epochs;
    return HEED_OK;
}

/* A job, so that idle threads join its loops. */
static heed_status play(void *state, size_t job, size_t worker, heed_error *error) {
    (void)job, (void)worker;
    contest *game = state;
    const double base = validation_loss(game, NULL);
    double losses[COUNT_OF(RATES)];
    size_t epochs[COUNT_OF(RATES)], best = 1;
    for (size_t i = 0; i < COUNT_OF(RATES) && (i < 2 || epochs[i - 1] <= SLOW_EPOCHS); i++) {
        TRY(try_rate(game, RATES[i], &losses[i], &epochs[i], error));
        best = i > 0 && losses[i] < losses[best] ? i : best;
    }
    printf(" %7.4f %9.4f %6zu %7.4f %6zu %6g %6.0f%%\n", base, losses[0], epochs[0], losses[best],
           epochs[best], RATES[best], 100 * (base - losses[0]) / (base - losses[best]));
    return HEED_OK;
}

heed_status compare_protocols(const char *cases, const char *caches, uint64_t seed,
                              const heed_runtime *runtime, heed_error *error) {
    SCOPED_ARENA(scratch);
    table sheet;
    TRY(table_read(&scratch, cases, (const char *[]){"caches", NULL}, &sheet, error));
    printf("%-56s %7s %9s %6s %7s %6s %6s %7s\n", "case", "base", "converged", "epochs", "best",
           "epochs", "rate", "share");
    for (const table_row *row = sheet.rows; row < sheet.rows + sheet.row_count; row++) {
        SCOPED_ARENA(memory);
        contest game = {0};
        const char *name = table_text(&sheet, row, "caches");
        TRY(read_case(&sheet, row, &game, error));
        game.protocol.seed = seed;
        TRY(open_case(&memory, path_join(caches, name).text, runtime, &game, error));
        printf("%-22s %3zu x %4zu %-8s %3g %-7s  ", name, game.classes, game.images,
               heed_gain_shape_names[game.protocol.shape], game.protocol.intensity,
               heed_answers_names[game.protocol.answers]);
        TRY(jobs_run(runtime, 1, play, &game, error));
        fflush(stdout);
    }
    return HEED_OK;
}
