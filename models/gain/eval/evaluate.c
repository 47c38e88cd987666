/* heed_evaluate: which networks need scoring, and the record of what the results rest on. */
#include "engine/core/numbers.h"
#include "models/gain/borrow.h"
#include "models/gain/eval/overlap.h"
#include "models/gain/eval/tables.h"
#include "models/gain/gain_file.h"
#include "models/gain/stages.h"

#include <stdlib.h>
#include <string.h>

/* Raised when results.csv gains columns, so that an earlier run's is made again. */
enum { RESULTS_VERSION = 2 };

static const char *const TALLY_NAMES[TALLY_COUNT] = {"correct", "top5", "set_chosen"};

typedef struct {
    product record;
    class_scores *scores;
} pending_scores;

typedef struct {
    arena *memory;
    output_folder *out;
    const heed_evaluate_options *options;
    const run_relatives *relatives;
    feature_cache val;
    trained_run trained;
    class_scores base;
    set_scores *scores; /* (sets) */
    pending_scores *pending;
    network_view *pending_views;
    class_scores *fresh; /* of those that are pending */
    size_t pending_count;
    pending_work *left;
} evaluator;

static void read_scores(const json_t *result, class_scores *scores) {
    for (answer_tally tally = 0; tally < TALLY_COUNT; tally++) {
        const json_t *counts = json_object_get(result, TALLY_NAMES[tally]);
        for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
            scores->counts[tally][label] =
                (uint32_t)json_integer_value(json_array_get(counts, label));
    }
}

static heed_status save_scores(void *state, size_t index, heed_error *error) {
    SCOPED_ARENA(scratch);
    const evaluator *work = state;
    const pending_scores *item = &work->pending[index];
    *item->scores = work->fresh[index];
    json_t *result;
    TRY(document_pack(&scratch, &result, error, "{s:[], s:[], s:[]}", TALLY_NAMES[TOP_1],
                      TALLY_NAMES[TOP_5], TALLY_NAMES[SET_CHOSEN]));
    for (answer_tally tally = 0; tally < TALLY_COUNT; tally++)
        for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
            TRY(document_append(json_object_get(result, TALLY_NAMES[tally]),
                                json_integer(item->scores->counts[tally][label]), error));
    return product_finish(work->out, &item->record, result, error);
}

/* Takes the scores from their record if they are there, or else lists them as pending. Without a
 * set, they are the base network's own. */
static heed_status claim_scores(evaluator *work, const trained_set *set, heed_network network,
                                class_scores *scores, heed_error *error) {
    const trained_network scored = set ? set->networks[network] : (trained_network){0};
    const network_view view = scored.view;
    product wanted = {
        .record = arena_printf(work->memory, "%s",
                               set ? paths_of_network(network, set->set->name).score_record.text
                                   : RECORDS_FOLDER "/base.json")};
    TRY(arena_check(work->memory, error));
    TRY(document_pack(work->memory, &wanted.recipe, error, "{s:s, s:s?, s:o*, s:s*}",
                      "validation cache", work->val.checksum, "gain",
                      view.gain ? scored.gain_checksum.text : NULL, "offset",
                      view.offset != 0 ? json_real(view.offset) : NULL, "classes",
                      set ? set_class_ids(set->set).text : NULL));
    SCOPED_ARENA(scratch);
    json_t *done;
    TRY(product_claim_or_borrow(&scratch, work->out, work->relatives->lenders[network], &wanted,
                                &done, error));
    if (done) {
        read_scores(done, scores);
        return HEED_OK;
    }
    work->pending_views[work->pending_count] = view;
    work->pending[work->pending_count++] = (pending_scores){wanted, scores};
    work->left->count[network]++;
    return HEED_OK;
}

static heed_status find_pending(evaluator *work, heed_error *error) {
    /* Those that share a gain are neighbours. */
    static const heed_network ORDER[] = {HEED_BASE, HEED_OFFSET, HEED_ALL_CLASSES, HEED_ATTENDED};
    const size_t count = work->trained.count, most = count * HEED_NETWORK_COUNT + 1;
    work->scores = ARENA_NEW(work->memory, set_scores, count);
    work->pending = ARENA_NEW(work->memory, pending_scores, most);
    work->pending_views = ARENA_NEW(work->memory, network_view, most);
    TRY(arena_check(work->memory, error));

    /* The base network's record ties the folder to one validation cache. Beyond that, results
     * follow the gains as sets are added or trained again, and the earlier ones move aside. */
    TRY(claim_scores(work, NULL, HEED_BASE, &work->base, error));
    if (work->out->policy == FOLDER_PROTECT)
        work->out->policy = FOLDER_SUPERSEDE;
    for (const heed_network *network = ORDER; network < ORDER + COUNT_OF(ORDER); network++)
        for (size_t i = 0; i < count; i++)
            if (work->trained.sets[i].networks[*network].view.set)
                TRY(claim_scores(work, &work->trained.sets[i], *network,
                                 &work->scores[i].networks[*network], error));
    return HEED_OK;
}

static heed_status score_pending(evaluator *work, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_runtime *runtime = work->out->runtime;
    const char *training_cache;
    json_t *unused;
    json_object_foreach (work->trained.caches, training_cache, unused)
        TRY(report_remembered_overlap(work->options->run, training_cache, &work->val, runtime,
                                      error));

    weights_file weights;
    network_head head;
    work->fresh = ARENA_NEW(work->memory, class_scores, work->pending_count);
    TRY(arena_check(work->memory, error));
    TRY(weights_open_for(&scratch, &work->val, work->options->model, runtime, &weights, error));
    TRY(head_load(&scratch, &weights, HEAD_FORWARD_ONLY, runtime, &head, error));
    const scoring_order order = {work->pending_views, work->pending_count, work->fresh, save_scores,
                                 work};
    return score_views(&head, &work->val, order, runtime, error);
}

static heed_status checksum_networks(const trained_run *trained, uint64_t *sum, heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *list;
    TRY(document_pack(&scratch, &list, error, "[]"));
    for (const trained_set *item = trained->sets; item < trained->sets + trained->count; item++) {
        const trained_network *networks = item->networks;
        const network_view offset = networks[HEED_OFFSET].view;
        TRY(document_append(list,
                            json_pack("[sssss o?]", item->set->name, item->set->group,
                                      set_class_ids(item->set).text,
                                      networks[HEED_ATTENDED].gain_checksum.text,
                                      networks[HEED_ALL_CLASSES].gain_checksum.text,
                                      offset.set ? json_real(offset.offset) : NULL),
                            error));
    }
    return document_checksum(list, sum, error);
}

static heed_status publish(evaluator *work, heed_error *error) {
    product tables = {.record = RESULTS_RECORD, .files = {RESULTS_FILE, CLASS_RESULTS_FILE}};
    uint64_t gains_sum;
    json_t *done, *result;
    TRY(checksum_networks(&work->trained, &gains_sum, error));
    TRY(document_pack(work->memory, &tables.recipe, error, "{s:i, s:s, s:O, s:O}", "version",
                      RESULTS_VERSION, "gains", checksum_format(gains_sum).text, "training",
                      work->trained.trainings, "validation", work->val.description));
    TRY(product_claim(work->memory, work->out, &tables, &done, error));
    if (done)
        return HEED_OK;
    TRY(write_tables(work->out->path, &work->val, &work->trained, work->scores, error));

    char run[PATH_MAX] = "."; /* from the results, for the report to find the gains */
    if (strcmp(work->out->path, work->options->run) != 0 && !realpath(work->options->run, run))
        return FAIL_ERRNO(error, work->options->run, "open");
    TRY(document_pack(work->memory, &result, error, "{s:s, s:s}", "run", run, "heed",
                      HEED_VERSION));
    return product_finish(work->out, &tables, result, error);
}

heed_status evaluate_into(output_folder *out, const heed_evaluate_options *options,
                          const run_relatives *relatives, pending_work *pending,
                          heed_error *error) {
    SCOPED_ARENA(scratch);
    evaluator work = {&scratch, out, options, relatives, .left = pending};
    *pending = (pending_work){0};
    TRY(cache_open(&scratch, options->val, &work.val, error));
    TRY(trained_read(&scratch, options->run, &work.val, out->runtime, &work.trained, error));
    TRY(find_pending(&work, error));
    if (out->policy == FOLDER_PREVIEW)
        return HEED_OK;
    if (work.pending_count > 0)
        TRY(score_pending(&work, error));
    return publish(&work, error);
}

heed_status heed_evaluate(const heed_evaluate_options *options, const heed_runtime *runtime,
                          heed_error *error) {
    if (!options->run)
        return FAIL(error, HEED_BAD_ARGUMENT, "no run was given");
    if (!path_exists(path_join(options->run, SETS_FILE).text))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: not a run: it has no " SETS_FILE
                    "; give the folder that 'heed train' wrote",
                    options->run);
    SCOPED_ARENA(scratch);
    output_folder out;
    pending_work pending;
    TRY(folder_open(&scratch, options->out ? options->out : options->run, FOLDER_PROTECT, runtime,
                    &out, error));
    return evaluate_into(&out, options, &(run_relatives){0}, &pending, error);
}
