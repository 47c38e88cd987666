#include "models/backbone/trunk.h"

heed_status trunk_load(arena *owner, const weights_file *weights, const heed_runtime *runtime,
                       network_trunk *trunk, heed_error *error) {
    trunk->crop = weights->input.crop;
    trunk->convention = convention_of(&weights->input);
    trunk->shape = weights->place.shape;
    return stack_load(owner, weights, (stage_range){0, weights->place.stages}, runtime,
                      &trunk->stack, error);
}

static void release_decoding(void *workspace) {
    image_scratch_release(&((trunk_workspace *)workspace)->decoding);
}

heed_status trunk_workspaces(arena *owner, const network_trunk *trunk, size_t count,
                             trunk_workspace **workspaces, heed_error *error) {
    *workspaces = ARENA_NEW(owner, trunk_workspace, count);
    TRY(arena_check(owner, error));
    for (trunk_workspace *workspace = *workspaces; workspace < *workspaces + count; workspace++) {
        workspace->pixels = ARENA_NEW(owner, input_pixels, TRUNK_BATCH);
        workspace->maps = stack_workspace_create(owner, &trunk->stack);
        TRY(arena_adopt(owner, workspace, release_decoding, error));
    }
    return arena_check(owner, error);
}

heed_status trunk_prepare(const network_trunk *trunk, byte_span file, heed_resize resize,
                          image_scratch *scratch, input_pixels *pixels, heed_error *error) {
    return image_prepare(file, (resize_rule){resize, trunk->crop}, scratch, pixels, error);
}

const float *trunk_run(const network_trunk *trunk, trunk_workspace *workspace, size_t count) {
    const stack_batch batch = {&trunk->stack, &workspace->maps, count};
    for (size_t image = 0; image < count; image++) {
        normalise_pixels(&trunk->convention, &workspace->pixels[image], stack_input(batch, image));
        stack_advance(batch, image);
    }
    return stack_output(batch);
}
