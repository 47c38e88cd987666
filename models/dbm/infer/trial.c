#include "models/dbm/infer/trial.h"

#include "io/fs/checksum.h"

const char *const heed_dbm_inference_names[] = {"gibbs", "mean-field", NULL};

heed_dbm_trial heed_dbm_trial_defaults(const char *model, const char *source) {
    return (heed_dbm_trial){model, heed_dbm_data_defaults(source, HEED_DBM_TEST),
                            .cycles = {0, 10, 50}, .cycle_count = 3};
}

heed_status dbm_check_trial(const dbm_model *model, const heed_dbm_trial *trial,
                            heed_error *error) {
    if (trial->cycle_count < 1 || trial->cycle_count > HEED_DBM_MAX_CHECKPOINTS)
        return FAIL(error, HEED_BAD_ARGUMENT, "list 1 to %d cycles", HEED_DBM_MAX_CHECKPOINTS);
    for (size_t i = 1; i < trial->cycle_count; i++)
        if (trial->cycles[i] <= trial->cycles[i - 1])
            return FAIL(error, HEED_BAD_ARGUMENT, "the cycles must be in ascending order");
    if (trial->inference > HEED_DBM_MEAN_FIELD)
        return FAIL(error, HEED_BAD_ARGUMENT, "inference is by Gibbs sampling or mean field");
    return dbm_check_attention(model, &trial->attention, error);
}

heed_status dbm_trial_open(arena *owner, const heed_dbm_trial *trial, const heed_runtime *runtime,
                           dbm_machine **machine, dbm_data *data, heed_error *error) {
    TRY(dbm_machine_open(owner, trial->model, 0, runtime, machine, error));
    TRY(dbm_check_trial(&(*machine)->model, trial, error));
    return dbm_data_open_for(owner, &(*machine)->model, &trial->data, runtime, data, error);
}

heed_status dbm_describe_trial(arena *owner, const heed_dbm_trial *trial, const dbm_data *data,
                               json_t *more, json_t **described, heed_error *error) {
    SCOPED_ARENA(scratch);
    const heed_dbm_attention *attention = &trial->attention;
    byte_span model;
    TRY(file_map(&scratch, trial->model, &model, error));
    TRY(json_doc_pack(
        owner, described, error, "{s:s, s:I, s:s, s:[], s:[], s:f, s:f, s:s, s:I}", "model",
        checksum_format(checksum(model.data, model.size, 0)).text, "count", (json_int_t)data->count,
        "data", checksum_format(dbm_data_checksum(data)).text, "cycles", "zeta", "strength",
        attention->spotlight_strength, "radius", attention->spotlight_radius, "inference",
        heed_dbm_inference_names[trial->inference], "seed", (json_int_t)trial->seed));
    for (size_t i = 0; i < trial->cycle_count; i++)
        TRY(json_doc_append(json_object_get(*described, "cycles"),
                            json_integer((json_int_t)trial->cycles[i]), error));
    for (size_t i = 0; i < attention->zeta_count; i++)
        TRY(json_doc_append(json_object_get(*described, "zeta"), json_real(attention->zetas[i]),
                            error));
    return json_object_update(*described, more) == 0 ? HEED_OK : FAIL_MEMORY(error);
}

void dbm_present(dbm_chains *chains, const dbm_data *data) {
    const bool spotlit = chains->dynamics.attention.spotlight_strength > 0;
    bits_pack(&chains->states[0], dbm_image(data, chains->first), dbm_pixels(data));
    for (size_t row = 0; spotlit && row < dbm_chains_count(chains); row++)
        dbm_chains_aim(chains, row, dbm_object_centre(data, chains->first + row, 0));
    dbm_chains_sweep(chains, chains->network->model->depth);
}
