#include "io/classes.h"
#include "io/samples.h"
#include "tests/support/support.h"

static label_table read_labels(const char *path) {
    label_table labels;
    ASSERT_OK(labels_read(test_arena, path, &labels, &test_error));
    return labels;
}

Test(labels, all_four_sources_label_the_official_validation_set_alike) {
    const char *sources[] = {"ILSVRC2012_devkit_t12.tar.gz", "LOC_val_solution.csv",
                             "caffe_val.txt", "imagenet_2012_validation_synset_labels.txt"};
    const char *caffe = read_text(shared_data("labels/caffe_val.txt"));
    const uint64_t checksum = read_labels(shared_data("labels/caffe_val.txt")).checksum;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const label_table labels = read_labels(shared_data(text_of("labels/%s", sources[i])));
        cr_assert(labels.count == 50000 && labels.checksum == checksum, "%s", sources[i]);
        sample_reader *reader;
        ASSERT_OK(samples_open(test_arena, shared_data("imagenet/official-val.tar"),
                               (sample_rules){.labels = &labels}, &reader, &test_error));
        sample found;
        for (size_t image = 0; image < 130; image++) {
            ASSERT_OK(samples_next(reader, &found, &test_error));
            cr_assert_not_null(strstr(caffe, text_of("%s %d\n", found.name, found.label)));
        }
    }
}

Test(labels, users_lists_are_read_with_or_without_a_header) {
    const char *texts[] = {"a b.jpg 0\r\ndir/c.JPEG   7\r\n",
                           "image,class\na b,n01440764\nC.png,n01514668\n",
                           "class,image\nn01440764,a b.jpg\nn01514668,c.jpg\n",
                           "My labels\n\nfile;label\na b.jpg;0\nc.jpg;7\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const label_table labels = read_labels(scratch_file("labels.txt", texts[i]));
        cr_assert_eq(labels_find(&labels, "x.tar/a b.jpg"), 0);
        cr_assert_eq(labels_find(&labels, "c.jpeg"), 7);
        cr_assert_eq(labels_find(&labels, "cc.jpeg"), NO_LABEL);
    }
}

Test(labels, ambiguous_lists_are_refused) {
    const char *cases[][2] = {{"a.jpg 1\nb.jpg 2\n", "from 0 or from 1"},
                              {"a.jpg 0\nb.jpg 1000\n", "line 2: label 1000"},
                              {"490\n361\n", "devkit"},
                              {"n01440764\nn01440764\n", "has 2 labels without names"},
                              {"a.jpg 0\na.png 5\n", "two different classes"},
                              {"a.jpg n01440764\nb.jpg n00000000\n", "unknown class id"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(labels_read(test_arena, scratch_file("labels.txt", cases[i][0]),
                                 &(label_table){0}, &test_error),
                     HEED_BAD_INPUT, cases[i][1]);
}

Test(classes, the_table_matches_imagenets_own) {
    char *rest = read_text(shared_data("labels/LOC_synset_mapping.txt"));
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        cr_assert_str_eq(strsep(&rest, "\n"),
                         text_of("%s %s", heed_class_id(label), heed_class_names(label)));
}

Test(classes, names_are_found_in_any_spelling_unless_ambiguous) {
    const char *spellings[] = {"n02099601", "golden retriever", "Golden_Retriever"};
    int label;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        ASSERT_OK(class_parse(spellings[i], &label, &test_error));
        cr_assert_eq(label, 207);
    }
    ASSERT_OK(class_parse("tinca tinca", &label, &test_error));
    cr_assert_eq(label, 0);
    ASSERT_FAILS(class_parse("crane", &label, &test_error), HEED_BAD_INPUT, "n02012849");
    ASSERT_FAILS(class_parse("golden", &label, &test_error), HEED_BAD_INPUT, "unknown class");
}
