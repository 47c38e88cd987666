#include "models/gain/sets/task_sets.h"
#include "tests/support/support.h"

#include <stdlib.h>

static heed_status read_sets(const char *path, set_list *sets) {
    return sets_read(test_arena, &path, 1, sets, &test_error);
}

Test(task_sets, ids_and_names_give_the_same_set) {
    const char *cells[] = {"n01440764 n02099601",
                           "tench golden_retriever",
                           "tench n02099601",
                           "Golden retriever | tench",
                           "\"tench, golden retriever\"",
                           "golden retriever; n01440764; tench"};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        set_list sets;
        ASSERT_OK(read_sets(
            scratch_file("sets.csv", text_of("set,group,classes\na,,%s\n", cells[i])), &sets));
        cr_assert_str_eq(set_class_ids(sets.sets).text, "n01440764 n02099601");
        cr_assert_str_eq(sets.sets->group, "custom");
    }
}

Test(task_sets, a_full_name_is_one_class) {
    const char *text = "set,group,classes\n";
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (strchr(heed_class_names(label), ','))
            text = text_of("%s%zu,NA,\"pizza, %s; plate\"\n", text, label, heed_class_names(label));
    set_list sets;
    ASSERT_OK(read_sets(scratch_file("sets.csv", text), &sets));
    for (const task_set *set = sets.sets; set < sets.sets + sets.count; set++) {
        task_set expected = {.has = {[923] = true, [963] = true}};
        expected.has[strtol(set->name, NULL, 10)] = true;
        cr_expect_arr_eq(set->has, expected.has, sizeof set->has, "%s", set->name);
        cr_assert_str_eq(set->group, "custom");
    }
    ASSERT_OK(read_sets(
        scratch_file("bare.csv", "projectile, missile\nstinkhorn mushroom\nmissile, projectile\n"),
        &sets));
    cr_assert_str_eq(set_class_ids(&sets.sets[0]).text, "n04008634");
    cr_assert_str_eq(set_class_ids(&sets.sets[1]).text, "n13040303");
    cr_assert_str_eq(set_class_ids(&sets.sets[2]).text, "n03773504 n04008634");
}

Test(task_sets, the_authors_file_gives_their_sets) {
    set_list theirs, ours;
    ASSERT_OK(read_sets(shared_data("gain-paper/diff_v2_wnids.csv"), &theirs));
    ASSERT_OK(read_sets(shared_data("gain-paper/sets.csv"), &ours));
    cr_assert(theirs.count == 25 && ours.count == 85);
    cr_assert_arr_eq(theirs.sets, ours.sets, theirs.count * sizeof(task_set));
}

Test(task_sets, numbering_runs_on_across_the_authors_files) {
    const char *paths[] = {scratch_file("size_v4_wnids.csv", "n01440764\nn01440764,n01443537\n"),
                           scratch_file("size_v5_wnids.csv", "n01443537\nn01440764,n01484850\n"),
                           scratch_file("simple.csv", "tench\n")};
    set_list sets;
    ASSERT_OK(sets_read(test_arena, paths, COUNT_OF(paths), &sets, &test_error));
    cr_assert_eq(sets.count, 3);
    cr_assert_str_eq(sets.sets[1].name, "size-02");
    cr_assert_str_eq(sets.sets[2].name, "custom-01");
}

Test(task_sets, faults_name_the_line_and_the_cause) {
    const char *cases[][2] = {{"set,classes\na,tench\na,goldfish\n", "line 3: two different sets"},
                              {"set,classes\na,\n", "has no classes"},
                              {"set,classes\n,tench\n", "has no name"},
                              {"name,classes\na,tench\n", "a header must name the columns"},
                              {text_of("set,classes\n%0200d,tench\n", 0), "too long"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(read_sets(scratch_file("sets.csv", cases[i][0]), &(set_list){0}),
                     HEED_BAD_INPUT, cases[i][1]);
}

Test(task_sets, no_name_leads_out_of_its_folder) {
    cr_assert_str_eq(set_file("gains", "size-01", "npy").text, "gains/size-01.npy");
    cr_assert_str_eq(set_file("gains", "../../x", "npy").text, "gains/%2E.%2F..%2Fx.npy");
    cr_assert_str_eq(set_file("gains", "/etc/%2F", "npy").text, "gains/%2Fetc%2F%252F.npy");
}
