#include "models/dbm/model/machine.h"

#include "engine/core/arguments.h"
#include "engine/core/progress.h"
#include "models/dbm/model/store.h"
#include "models/dbm/train/recipe.h"

heed_status dbm_machine_open(arena *owner, const char *path, size_t removed,
                             const heed_runtime *runtime, dbm_machine **opened, heed_error *error) {
    dbm_machine *machine = *opened = ARENA_NEW(owner, dbm_machine, 1);
    dbm_history history;
    TRY(arena_check(owner, error));
    TRY(runtime_check(runtime, error));
    if (!path)
        return FAIL(error, HEED_BAD_ARGUMENT, "no model was given");
    dbm_model *model = &machine->model;
    TRY(dbm_load(owner, path, model, &history, error));
    const size_t planned = dbm_planned_epochs(history.recipe, model->depth);
    if (history.epochs < planned)
        notify(runtime, "%s is unfinished: it has had %zu of %zu epochs", path, history.epochs,
               planned);
    if (removed) {
        model->depth -= removed;
        model->classes = 0;
    }
    TRY(dbm_network_create(owner, model, runtime->isa, &machine->network, error));
    return dbm_decoder_create(owner, &machine->network, &machine->decoder, error);
}
