/* Output folders that remember how each result was made.
 *
 * A product is a group of files with a JSON record: {"format", "recipe", "files", "result"}. The
 * recipe holds every setting and input that the files depend on. The result is added last, so a
 * record without one marks unfinished work. From this, every command skips what is done, resumes
 * what is not, and never overwrites what other settings made. */
#ifndef HEED_IO_STORE_FOLDER_H
#define HEED_IO_STORE_FOLDER_H

#include "io/formats/json.h"
#include "io/fs/names.h"

#include <heed/runtime.h>

/* What becomes of a finished product whose recipe differs. */
typedef enum {
    FOLDER_PROTECT,   /* it stays, and the claim fails */
    FOLDER_SUPERSEDE, /* it moves to superseded/TIME/ */
    FOLDER_PREVIEW,   /* it is reported as still to make; nothing on the disk changes */
} folder_policy;

typedef struct {
    const char *path;
    folder_policy policy;
    const heed_runtime *runtime;
    file_path aside; /* where superseded files go; chosen at first need */
} output_folder;

enum { PRODUCT_MAX_FILES = 8 };

/* Names are relative to the folder. */
typedef struct {
    const char *record;
    const char *files[PRODUCT_MAX_FILES + 1]; /* ends with NULL */
    json_t *recipe;
    bool summed; /* the record keeps its files' checksums; not for those that check themselves */
} product;

/* Makes the folder, and locks it against other processes for the arena's lifetime. */
heed_status folder_open(arena *owner, const char *path, folder_policy policy,
                        const heed_runtime *runtime, output_folder *folder, heed_error *error);

/* Moves a file out of the way, if it exists. */
heed_status folder_set_aside(output_folder *folder, const char *name, heed_error *error);

/* The paths of a folder's superseded/TIME folders, the newest first. */
heed_status list_superseded(arena *owner, const char *folder, name_list *paths, heed_error *error);

/* Sets *result to the recorded one if the product is complete and its recipe the same. Otherwise
 * sets it to NULL, and the caller should write the files and call product_finish. A file that has
 * changed since supersedes its product, but in a protected folder it is the user's own affair. */
heed_status product_claim(arena *owner, output_folder *folder, const product *wanted,
                          json_t **result, heed_error *error);

/* Sets *result to the recorded one if the folder at `path` has the product whole, and else to NULL.
 */
heed_status product_find(arena *owner, const char *path, const product *wanted, json_t **result,
                         heed_error *error);

/* Safe to call for different products at once. */
heed_status product_finish(const output_folder *folder, const product *made, json_t *result,
                           heed_error *error);

/* Fails with HEED_CONFLICT, and names a setting that differs. `old_recipe` may be NULL. */
heed_status recipe_refuse(const char *path, json_t *old_recipe, json_t *new_recipe,
                          heed_error *error);

/* Reads a record. *result is NULL if the work is unfinished. */
heed_status record_read(arena *owner, const char *path, json_t **recipe, json_t **result,
                        heed_error *error);

/* The same for the record `name` of a folder that may lack it. Then both are NULL. */
heed_status record_find(arena *owner, const char *folder, const char *name, json_t **recipe,
                        json_t **result, heed_error *error);

#endif
