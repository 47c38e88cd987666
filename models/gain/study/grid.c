#include "models/gain/study/grid.h"

#include "io/formats/settings.h"
#include "models/gain/eval/results.h"
#include "models/gain/train/protocol.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_CELLS = 1000 };

/* One value of an axis. Of its fields, that axis's own and the text count. */
typedef struct {
    char text[sizeof(heed_cell) / HEED_AXIS_COUNT]; /* the same however the value was spelt */
    network_place place;
    heed_protocol protocol;
} axis_value;

typedef struct {
    axis_value *at;
    size_t count;
} axis_list;

/* Without a word, the axis's default. */
static heed_status parse_value(const grid_settings *settings, heed_axis axis, const char *word,
                               axis_value *value, heed_error *error) {
    heed_protocol *protocol = &value->protocol;
    *protocol = settings->train.protocol;
    if (axis == HEED_PLACE) {
        TRY(weights_find_place(settings->train.model, word, &value->place, error));
        snprintf(value->text, sizeof value->text, "%s", value->place.name);
        return HEED_OK;
    }
    const setting targets[HEED_AXIS_COUNT] = {
        [HEED_SHAPE] = {AXIS_NAMES[axis], .choice = &protocol->shape,
                        .choices = heed_gain_shape_names},
        [HEED_INTENSITY] = {AXIS_NAMES[axis], .real = &protocol->intensity},
        [HEED_SEED] = {AXIS_NAMES[axis], .seed = &protocol->seed}};
    if (word)
        TRY(setting_assign(&targets[axis], word, error));
    if (axis == HEED_SHAPE)
        stpcpy(value->text, heed_gain_shape_names[protocol->shape]);
    else if (axis == HEED_INTENSITY)
        snprintf(value->text, sizeof value->text, "%.12g", protocol->intensity);
    else
        snprintf(value->text, sizeof value->text, "%" PRIu64, protocol->seed);
    return protocol_check(protocol, error);
}

static heed_status add_value(const grid_settings *settings, heed_axis axis, const char *word,
                             axis_list *list, heed_error *error) {
    if (list->count == MAX_CELLS)
        return FAIL(error, HEED_BAD_INPUT, "%s has more than %d values", AXIS_NAMES[axis],
                    MAX_CELLS);
    axis_value *value = &list->at[list->count++];
    TRY(parse_value(settings, axis, word, value, error));
    for (const axis_value *earlier = list->at; earlier < value; earlier++)
        if (strcmp(earlier->text, value->text) == 0)
            return FAIL(error, HEED_BAD_INPUT, "%s lists %s twice", AXIS_NAMES[axis], value->text);
    return HEED_OK;
}

static heed_status read_axis(arena *owner, const grid_settings *settings, heed_axis axis,
                             axis_list *list, heed_error *error) {
    static const char SEPARATORS[] = " \t,";
    const buffer *lines = &settings->axes[axis];
    *list = (axis_list){ARENA_NEW(owner, axis_value, MAX_CELLS)};
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < lines->size / sizeof(char *); i++) {
        char *line = arena_printf(owner, "%s", ((const char **)lines->data)[i]), *rest;
        TRY(arena_check(owner, error));
        for (char *word = strtok_r(line, SEPARATORS, &rest); word;
             word = strtok_r(NULL, SEPARATORS, &rest))
            TRY(add_value(settings, axis, word, list, error));
    }
    if (list->count == 0 && lines->size > 0)
        return FAIL(error, HEED_BAD_INPUT, "%s has no value", AXIS_NAMES[axis]);
    return list->count > 0 ? HEED_OK : add_value(settings, axis, NULL, list, error);
}

static const char *within(arena *owner, const char *folder, const char *name) {
    return arena_printf(owner, "%s", path_join(folder, name).text);
}

static study_place make_place(arena *owner, const grid_settings *settings, network_place place) {
    static const char *const CACHES[DATA_ROLES] = {"train-cache", "val-cache"};
    study_place made = {place.shape};
    for (size_t role = 0; role < DATA_ROLES; role++) {
        const file_path name = path_format(place.last ? "%s" : "%s-%s", CACHES[role], place.name);
        made.data[role] = settings->data[role];
        made.data[role].place = place.last ? NULL : place.name;
        made.data[role].out = within(owner, settings->out, name.text);
    }
    return made;
}

/* Cells count through the axes as digits do, the seed fastest. A network is the same in cells that
 * differ only along axes that it ignores, and the first of those is the source for the others. */
static void find_sources(const gain_study *study, const axis_list *axes, const size_t *digits,
                         study_cell *cell) {
    static const bool IGNORES[HEED_NETWORK_COUNT][HEED_AXIS_COUNT] = {
        [HEED_BASE] = {[HEED_SHAPE] = true, [HEED_INTENSITY] = true, [HEED_SEED] = true},
        [HEED_ALL_CLASSES] = {[HEED_INTENSITY] = true},
        [HEED_OFFSET] = {[HEED_SHAPE] = true, [HEED_SEED] = true}};
    for (heed_network network = 0; network < HEED_NETWORK_COUNT; network++) {
        size_t first = 0;
        for (heed_axis axis = 0; axis < HEED_AXIS_COUNT; axis++)
            first = first * axes[axis].count + (IGNORES[network][axis] ? 0 : digits[axis]);
        if (&study->cells[first] != cell)
            cell->relatives.sources[network] = study->cells[first].out;
    }
}

static heed_status make_cell(arena *owner, const grid_settings *settings, const gain_study *study,
                             const axis_list *axes, size_t index, heed_error *error) {
    study_cell *cell = &study->cells[index];
    size_t digits[HEED_AXIS_COUNT];
    for (size_t axis = HEED_AXIS_COUNT; axis-- > 0; index /= axes[axis].count) {
        digits[axis] = index % axes[axis].count;
        stpcpy(cell->name.values[axis], axes[axis].at[digits[axis]].text);
    }
    const heed_cell *name = &cell->name;
    const file_path folder =
        path_format("cells/%s-%s-%s-seed%s", name->values[HEED_PLACE], name->values[HEED_SHAPE],
                    name->values[HEED_INTENSITY], name->values[HEED_SEED]);
    cell->out = study_is_sweep(study) ? within(owner, study->out, folder.text) : study->out;
    TRY(arena_check(owner, error));
    cell->results = within(owner, cell->out, RESULTS_FILE);
    cell->report = within(owner, cell->out, "report");

    cell->place = digits[HEED_PLACE];
    const heed_extract_options *data = study->places[cell->place].data;
    cell->train = settings->train;
    cell->train.train = data[TRAINING_DATA].out;
    cell->train.sets = study->sets;
    cell->train.sets_count = 1;
    cell->train.protocol.shape = axes[HEED_SHAPE].at[digits[HEED_SHAPE]].protocol.shape;
    cell->train.protocol.intensity =
        axes[HEED_INTENSITY].at[digits[HEED_INTENSITY]].protocol.intensity;
    cell->train.protocol.seed = axes[HEED_SEED].at[digits[HEED_SEED]].protocol.seed;
    cell->evaluate = (heed_evaluate_options){cell->out, data[VALIDATION_DATA].out,
                                             .model = settings->train.model};
    cell->relatives.design = study->out;
    find_sources(study, axes, digits, cell);
    return arena_check(owner, error);
}

heed_status grid_lay_out(arena *owner, const grid_settings *settings, gain_study *study,
                         heed_error *error) {
    SCOPED_ARENA(scratch);
    axis_list axes[HEED_AXIS_COUNT];
    *study = (gain_study){.out = settings->out, .design = settings->design, .cell_count = 1};
    for (heed_axis axis = 0; axis < HEED_AXIS_COUNT; axis++) {
        TRY(read_axis(&scratch, settings, axis, &axes[axis], error));
        study->cell_count *= axes[axis].count;
    }
    if (study->cell_count > MAX_CELLS)
        return FAIL(error, HEED_BAD_INPUT, "the sweep has %zu cells, and the most is %d",
                    study->cell_count, MAX_CELLS);
    study->place_count = axes[HEED_PLACE].count;
    study->places = ARENA_NEW(owner, study_place, study->place_count);
    study->cells = ARENA_NEW(owner, study_cell, study->cell_count);
    study->sets = ARENA_NEW(owner, const char *, 1);
    TRY(arena_check(owner, error));
    *study->sets = within(owner, study->out, SETS_FILE);
    study->results = within(owner, study->out, study_is_sweep(study) ? SWEEP_FILE : RESULTS_FILE);
    study->report = within(owner, study->out, "report");
    for (size_t i = 0; i < study->place_count; i++)
        study->places[i] = make_place(owner, settings, axes[HEED_PLACE].at[i].place);
    for (size_t i = 0; i < study->cell_count; i++)
        TRY(make_cell(owner, settings, study, axes, i, error));
    study->design.train = study->cells->train.train;
    study->design.val = study->cells->evaluate.val;
    study->design.seed = study->cells->train.protocol.seed;
    return HEED_OK;
}
