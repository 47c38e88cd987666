#include "io/store/folder.h"
#include "tests/support/support.h"

static const heed_runtime SILENT;

/* Makes data.txt with the rate as its content, unless that is done. */
static heed_status produce(folder_policy policy, int rate, bool finish, bool *was_current) {
    SCOPED_ARENA(memory);
    output_folder folder;
    product data = {.record = "data.json", .files = {"data.txt"}};
    json_t *done;
    TRY(folder_open(&memory, scratch("out"), policy, &SILENT, &folder, &test_error));
    TRY(json_doc_pack(&memory, &data.recipe, &test_error, "{s:i}", "rate", rate));
    TRY(product_claim(&memory, &folder, &data, &done, &test_error));
    *was_current = done != NULL;
    if (done || !finish)
        return HEED_OK;
    scratch_file("out/data.txt", text_of("%d", rate));
    return product_finish(&folder, &data, json_true(), &test_error);
}

Test(folder, finished_work_is_skipped_and_never_overwritten) {
    bool current;
    ASSERT_OK(produce(FOLDER_PROTECT, 7, false, &current));
    ASSERT_OK(produce(FOLDER_PROTECT, 1, true, &current));
    cr_assert(!current);
    ASSERT_OK(produce(FOLDER_PROTECT, 1, true, &current));
    cr_assert(current);
    ASSERT_FAILS(produce(FOLDER_PROTECT, 2, true, &current), HEED_CONFLICT,
                 "made with rate 1, not 2");
    ASSERT_OK(produce(FOLDER_PREVIEW, 2, false, &current));
    cr_assert(!current);
    cr_assert_str_eq(shell_ok("cat out/data.txt; ls out"), "1data.json\ndata.txt\n");

    ASSERT_OK(produce(FOLDER_SUPERSEDE, 2, true, &current));
    ASSERT_OK(produce(FOLDER_SUPERSEDE, 3, true, &current));
    cr_assert_str_eq(shell_ok("grep -h . out/data.txt out/superseded/*/data.txt | sort"),
                     "1\n2\n3\n");
}

Test(folder, a_file_from_elsewhere_is_protected) {
    scratch_file("out/data.txt", "mine");
    ASSERT_FAILS(produce(FOLDER_PROTECT, 1, true, &(bool){0}), HEED_CONFLICT, "no record");
}

Test(folder, has_one_writer_at_a_time) {
    output_folder first;
    ASSERT_OK(
        folder_open(test_arena, scratch("out"), FOLDER_PROTECT, &SILENT, &first, &test_error));
    ASSERT_FAILS(produce(FOLDER_PROTECT, 1, true, &(bool){0}), HEED_CONFLICT, "another heed");
}
