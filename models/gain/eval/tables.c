#include "models/gain/eval/tables.h"

#include "io/formats/table.h"
#include "models/gain/eval/results.h"
#include "models/gain/stages.h"
#include "models/stats/paired.h"
#include "models/stats/statistics.h"

#include <math.h>
#include <string.h>

/* Each class weighs the same, in every network. Such a mean is as precise as a plain one over
 * classes² / Σ 1/images trials, which is the number of images if the classes are even. */
static observed_rate average_classes(const scored_images *val, const task_set *set, heed_test test,
                                     const uint32_t *counts) {
    double classes = 0, sum = 0, reciprocal_sum = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        const double images = (double)val->class_size[label];
        if (images == 0 || set->has[label] != (test == HEED_IN_SET))
            continue;
        classes++;
        sum += counts[label] / images;
        reciprocal_sum += 1 / images;
    }
    return classes > 0 ? (observed_rate){sum / classes, classes * classes / reciprocal_sum}
                       : (observed_rate){NAN, NAN};
}

static void measure_network(const scored_images *val, const task_set *set,
                            const class_scores *scores, double *measures, double *trials) {
    observed_rate chosen[HEED_TEST_COUNT];
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        measures[HEED_ACCURACY_IN + test] =
            average_classes(val, set, test, scores->counts[TOP_1]).share;
        measures[HEED_TOP5_IN + test] =
            average_classes(val, set, test, scores->counts[TOP_5]).share;
        chosen[test] = average_classes(val, set, test, scores->counts[SET_CHOSEN]);
        measures[HEED_HIT_RATE + test] = chosen[test].share;
        trials[test] = chosen[test].trials;
    }
    const detection found = measure_detection(chosen[HEED_IN_SET], chosen[HEED_OUT_OF_SET]);
    measures[HEED_D_PRIME] = found.d_prime;
    measures[HEED_CRITERION] = found.criterion;
}

/* Counts the images that only `first` gets right: by class, and in all on each side of the set. */
static void count_only_correct(const feature_cache *val, const task_set *set,
                               const class_scores *first, const class_scores *second,
                               uint32_t *by_class, double totals[HEED_TEST_COUNT]) {
    for (size_t image = 0; image < val->summary.images; image++)
        if (is_correct(first, image) && !is_correct(second, image)) {
            const size_t label = val->entries[image].label;
            by_class[label]++;
            totals[set->has[label] ? HEED_IN_SET : HEED_OUT_OF_SET]++;
        }
}

static void measure_changes(const scored_images *val, const task_set *set, const set_scores *scores,
                            heed_paired_change changes[HEED_TEST_COUNT]) {
    const class_scores *base = scores->networks[HEED_BASE],
                       *attended = scores->networks[HEED_ATTENDED];
    uint32_t class_gained[HEED_CLASS_COUNT] = {0}, class_lost[HEED_CLASS_COUNT] = {0};
    double gained[HEED_TEST_COUNT] = {0}, lost[HEED_TEST_COUNT] = {0};
    count_only_correct(val->cache, set, attended, base, class_gained, gained);
    count_only_correct(val->cache, set, base, attended, class_lost, lost);
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++) {
        const observed_rate rise = average_classes(val, set, test, class_gained),
                            fall = average_classes(val, set, test, class_lost);
        changes[test] = (heed_paired_change){NAN, NAN, NAN, NAN, NAN};
        if (isnan(rise.trials))
            continue;
        const interval bounds = paired_interval(rise.share, fall.share, rise.trials);
        changes[test] = (heed_paired_change){gained[test], lost[test], bounds.low, bounds.high,
                                             mcnemar_p(gained[test], lost[test])};
    }
}

static double d_prime_is_bound(const double *measures) {
    const double hits = measures[HEED_HIT_RATE], false_alarms = measures[HEED_FALSE_ALARM_RATE];
    if (isnan(measures[HEED_D_PRIME]))
        return NAN;
    return hits == 0 || hits == 1 || false_alarms == 0 || false_alarms == 1;
}

static heed_result summarise(const scored_images *val, const trained_set *trained,
                             const set_scores *scores) {
    const trained_network *networks = trained->networks;
    heed_result result = {
        .epochs = trained->epochs,
        .offset = scores->networks[HEED_OFFSET] ? networks[HEED_OFFSET].view.offset : NAN,
        .converged = networks[HEED_ATTENDED].converged,
        .all_classes_converged =
            scores->networks[HEED_ALL_CLASSES] ? networks[HEED_ALL_CLASSES].converged : NAN,
        .left_out = (double)val->left_out_count};
    memcpy(result.set, trained->set->name, sizeof result.set);
    memcpy(result.group, trained->set->group, sizeof result.group);
    for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++) {
        double *measures = result.measures[network];
        for (heed_measure measure = 0; measure < HEED_MEASURE_COUNT; measure++)
            measures[measure] = NAN;
        if (scores->networks[network])
            measure_network(val, trained->set, scores->networks[network], measures, result.trials);
        result.d_prime_bound[network] = d_prime_is_bound(measures);
    }
    measure_changes(val, trained->set, scores, result.changes);
    result.properties[HEED_DIFFICULTY] = isnan(trained->difficulty)
                                             ? 1 - result.measures[HEED_BASE][HEED_ACCURACY_IN]
                                             : trained->difficulty;
    result.properties[HEED_SIZE] = (double)set_size(trained->set);
    result.properties[HEED_SIMILARITY] = trained->similarity;
    return result;
}

static void write_class_rows(FILE *stream, const scored_images *val, const task_set *set,
                             const set_scores *scores) {
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        if (val->class_size[label] == 0 && !set->has[label])
            continue;
        table_write_text(stream, set->name);
        fprintf(stream, ",%s,%s,%zu", heed_class_id(label),
                TEST_NAMES[set->has[label] ? HEED_IN_SET : HEED_OUT_OF_SET],
                val->class_size[label]);
        for (answer_tally tally = 0; tally < TALLY_COUNT; tally++)
            fprintf(stream, ",%u,%u", scores->networks[HEED_BASE]->counts[tally][label],
                    scores->networks[HEED_ATTENDED]->counts[tally][label]);
        fputc('\n', stream);
    }
}

heed_status write_tables(const char *folder, const trained_run *trained, const set_scores *scores,
                         heed_error *error) {
    SCOPED_ARENA(scratch);
    const scored_images *val = &trained->val;
    const result_list results = {ARENA_NEW(&scratch, heed_result, trained->count), trained->count};
    output_file *by_class;
    TRY(arena_check(&scratch, error));
    TRY(output_open(&scratch, path_join(folder, CLASS_RESULTS_FILE).text, &by_class, error));
    fputs("set,class,test,images,base_correct,correct,base_top5,top5,base_set_chosen,set_chosen\n",
          by_class->stream);
    for (size_t i = 0; i < trained->count; i++) {
        results.rows[i] = summarise(val, &trained->sets[i], &scores[i]);
        write_class_rows(by_class->stream, val, trained->sets[i].set, &scores[i]);
    }
    TRY(output_commit(by_class, error));
    return results_write(results, path_join(folder, RESULTS_FILE).text, error);
}
