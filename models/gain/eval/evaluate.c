/* heed_evaluate: which networks need scoring, and the record of what the results rest on. */
#include "engine/core/numbers.h"
#include "io/store/reuse.h"
#include "models/gain/eval/score_record.h"
#include "models/gain/eval/tables.h"
#include "models/gain/gain_file.h"
#include "models/gain/stages.h"
#include "models/gain/train/protocol.h"

#include <stdlib.h>
#include <string.h>

/* Raised when results.csv gains columns, so that an earlier run's is made again. */
enum { RESULTS_VERSION = 3 };

typedef struct {
    product record;
    const trained_set *set;
    heed_network network;
    class_scores *scores;
} pending_scores;

typedef struct {
    arena *memory;
    output_folder *out;
    const heed_evaluate_options *options;
    const run_relatives *relatives;
    feature_cache val;
    trained_run trained;
    json_t *left_out;   /* their checksum, for recipes; NULL if there are none */
    set_scores *scores; /* (sets) */
    pending_scores *pending;
    network_view *pending_views;
    size_t pending_count;
    pending_work *left;
} evaluator;

static heed_status save_scores(void *state, size_t index, const class_scores *scores,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    const evaluator *work = state;
    const pending_scores *item = &work->pending[index];
    if (scores->overflows > 0) {
        const set_paths paths = paths_of_network(item->network, item->set->set->name);
        return FAIL(error, HEED_BAD_INPUT, "%s: the logits overflow for %u of the %zu images",
                    work->pending_views[index].gain
                        ? path_join(work->options->run, paths.gain.text).text
                        : work->val.path,
                    scores->overflows, work->val.summary.images);
    }
    memcpy(item->scores, scores, scores_size(&work->val));
    json_t *result;
    TRY(scores_to_json(&scratch, scores, &work->val, &result, error));
    return product_finish(work->out, &item->record, result, error);
}

static json_t *checksum_of_flags(const bool *flags, size_t count) {
    return json_string(checksum_format(checksum(flags, count * sizeof *flags, 0)).text);
}

static json_t *describe_answers(const bool *answers) {
    return answers ? checksum_of_flags(answers, HEED_CLASS_COUNT) : NULL;
}

/* Takes the scores from their record if they are whole there, or else lists them as pending. */
static heed_status claim_scores(evaluator *work, const trained_set *set, heed_network network,
                                class_scores **scores, heed_error *error) {
    const trained_network *scored = &set->networks[network];
    const network_view view = scored->view;
    product wanted = {
        .record = arena_printf(work->memory, "%s",
                               paths_of_network(network, set->set->name).score_record.text)};
    *scores = arena_allocate(work->memory, 1, scores_size(&work->val));
    TRY(arena_check(work->memory, error));
    TRY(json_doc_pack(
        work->memory, &wanted.recipe, error, "{s:s, s:s, s:s?, s:o*, s:s, s:o*, s:O*}",
        "validation cache", work->val.checksum, "weights", work->val.origin.weights, "gain",
        view.gain ? scored->gain_checksum.text : NULL, "offset",
        view.offset != 0 ? json_real(view.offset) : NULL, "classes", set_class_ids(set->set).text,
        "answers", describe_answers(view.answers), "left out", work->left_out));
    SCOPED_ARENA(scratch);
    json_t *done;
    TRY(product_claim_or_reuse(&scratch, work->out, work->relatives->sources[network], &wanted,
                               &done, error));
    if (done && scores_from_json(done, &work->val, *scores))
        return HEED_OK;
    work->pending_views[work->pending_count] = view;
    work->pending[work->pending_count++] = (pending_scores){wanted, set, network, *scores};
    work->left->count[network]++;
    return HEED_OK;
}

/* One record ties the folder to one validation cache. Beyond that, results follow the gains as sets
 * are added or trained again, and the earlier ones move aside. */
static heed_status claim_folder(evaluator *work, heed_error *error) {
    product tie = {.record = RECORDS_FOLDER "/base.json"};
    json_t *done;
    TRY(json_doc_pack(work->memory, &tie.recipe, error, "{s:s, s:n}", "validation cache",
                      work->val.checksum, "gain"));
    TRY(product_claim(work->memory, work->out, &tie, &done, error));
    if (work->out->policy == FOLDER_PROTECT)
        work->out->policy = FOLDER_SUPERSEDE;
    return done || work->out->policy == FOLDER_PREVIEW
               ? HEED_OK
               : product_finish(work->out, &tie, json_true(), error);
}

static heed_status find_pending(evaluator *work, heed_error *error) {
    /* Those that share a gain are neighbours. */
    static const heed_network ORDER[] = {HEED_BASE, HEED_OFFSET, HEED_ALL_CLASSES, HEED_ATTENDED};
    const size_t count = work->trained.count, most = count * HEED_NETWORK_COUNT;
    work->scores = ARENA_NEW(work->memory, set_scores, count);
    work->pending = ARENA_NEW(work->memory, pending_scores, most);
    work->pending_views = ARENA_NEW(work->memory, network_view, most);
    TRY(arena_check(work->memory, error));

    const scored_images *val = &work->trained.val;
    if (val->left_out_count > 0)
        TRY(json_doc_pack(work->memory, &work->left_out, error, "[o]",
                          checksum_of_flags(val->left_out, work->val.summary.images)));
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
    weights_file weights;
    network_head head;
    if (!work->relatives->design) /* which has said so itself */
        report_left_out(&work->trained.val, runtime);
    TRY(weights_open_for(&scratch, &work->val, work->options->model, runtime, &weights, error));
    TRY(head_load(&scratch, &weights, HEAD_FORWARD_ONLY, runtime, &head, error));
    const scoring_order order = {work->pending_views, work->pending_count,
                                 work->trained.val.left_out, save_scores, work};
    return score_views(&head, &work->val, order, runtime, error);
}

static heed_status checksum_networks(const trained_run *trained, uint64_t *sum, heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *list;
    TRY(json_doc_pack(&scratch, &list, error, "[]"));
    for (const trained_set *item = trained->sets; item < trained->sets + trained->count; item++) {
        const trained_network *networks = item->networks;
        const network_view offset = networks[HEED_OFFSET].view;
        TRY(json_doc_append(list,
                            json_pack("[sssss o? o? o? o?]", item->set->name, item->set->group,
                                      set_class_ids(item->set).text,
                                      networks[HEED_ATTENDED].gain_checksum.text,
                                      networks[HEED_ALL_CLASSES].gain_checksum.text,
                                      offset.set ? json_real(offset.offset) : NULL,
                                      describe_answers(networks[HEED_ATTENDED].view.answers),
                                      json_real(item->difficulty), json_real(item->epochs)),
                            error));
    }
    return json_doc_checksum(list, sum, error);
}

static heed_status publish(evaluator *work, heed_error *error) {
    product tables = {
        .record = RESULTS_RECORD, .files = {RESULTS_FILE, CLASS_RESULTS_FILE}, .summed = true};
    uint64_t gains_sum;
    json_t *done, *result;
    TRY(checksum_networks(&work->trained, &gains_sum, error));
    TRY(json_doc_pack(work->memory, &tables.recipe, error, "{s:i, s:s, s:O, s:O, s:O*}", "version",
                      RESULTS_VERSION, "gains", checksum_format(gains_sum).text, "training",
                      work->trained.trainings, "validation", work->val.description, "left out",
                      work->left_out));
    TRY(product_claim(work->memory, work->out, &tables, &done, error));
    if (done)
        return HEED_OK;
    TRY(write_tables(work->out->path, &work->trained, work->scores, error));

    char run[PATH_MAX] = "."; /* from the results, for the report to find the gains */
    if (strcmp(work->out->path, work->options->run) != 0 && !realpath(work->options->run, run))
        return FAIL_ERRNO(error, work->options->run, "open");
    const heed_answers answers = work->options->answers;
    TRY(json_doc_pack(work->memory, &result, error, "{s:s, s:s, s:s*}", "run", run, "heed",
                      HEED_VERSION, "answers", answers ? heed_answers_names[answers] : NULL));
    return product_finish(work->out, &tables, result, error);
}

heed_status evaluate_into(output_folder *out, const heed_evaluate_options *options,
                          const run_relatives *relatives, pending_work *pending,
                          heed_error *error) {
    SCOPED_ARENA(scratch);
    evaluator work = {&scratch, out, options, relatives, .left = pending};
    *pending = (pending_work){0};
    TRY(cache_open(&scratch, options->val, &work.val, error));
    TRY(trained_read(&scratch, options, &work.val, out->runtime, &work.trained, error));
    TRY(claim_folder(&work, error));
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
    TRY(choices_check(HEED_AUTO_PROTOCOL, options->answers, error));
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
