#include "io/archive/samples.h"
#include "io/labels/classes.h"
#include "tests/support/support.h"

static label_table read_labels(const char *path) {
    label_table labels;
    ASSERT_OK(labels_read(test_arena, path, &labels, &test_error));
    return labels;
}

static int label_of(const label_table *labels, const char *place) {
    int label;
    ASSERT_OK(labels_find(labels, place, &label, &test_error));
    return label;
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
    const char *texts[] = {
        "a b.jpg 0\r\ndir/c.JPEG   7\r\n", "image,class\na b,n01440764\nC.png,n01514668\n",
        "class,image\nn01440764,a b.jpg\nn01514668,c.jpg\n",
        "My labels\n\nfile;label\na b.jpg;0\nc.jpg;7\n", "a b.jpg,0.0\nc.jpg,7.000e+00\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const label_table labels = read_labels(scratch_file("labels.txt", texts[i]));
        cr_assert_eq(label_of(&labels, "x.tar/a b.jpg"), 0);
        cr_assert_eq(label_of(&labels, "c.jpeg"), 7);
        cr_assert_eq(label_of(&labels, "cc.jpeg"), NO_LABEL);
    }
}

Test(labels, tables_give_users_own_folders_and_files_their_classes) {
    const char *texts[] = {
        "folder,class\nfish,tench\nPet dogs,golden retriever\ncafé_0.5,n15075141\n",
        "fish 0\npet dogs/ 207\ncafé_0.5 999\n",
        "fish;\"tench, Tinca tinca\"\nPet dogs.zip;Golden_Retriever\ncafé_0.5;toilet tissue\n",
        "Study 2\nFrom 1\tPath\n1\tfish\n208\tpet dogs\n1000\tcafé_0.5\n",
        ("index,File Name,Folder,label,WNID\n1,1.jpg,fish,1,n01440764\n"
         "2,1.jpg,pet dogs,2,n02099601\n3,1.png,café_0.5,3,n15075141\n"),
        ("file,category,class\nC:\\\\me\\fish\\1.jpg,wet,0\n.\\pet dogs\\1.jpg,furry,207\n"
         "café_0.5\\1,soft,999\n")};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const label_table labels = read_labels(scratch_file("labels.csv", texts[i]));
        cr_expect_eq(label_of(&labels, "/data/fish/1.jpg"), 0, "%zu", i);
        cr_expect_eq(label_of(&labels, "all.tar/./pet dogs.zip/1.JPG"), 207, "%zu", i);
        cr_expect_eq(label_of(&labels, "cafe\xCC\x81_0.5/1.png"), 999, "%zu", i); /* as on macOS */
        cr_expect_eq(label_of(&labels, "café_0.25/1.png"), NO_LABEL, "%zu", i);
        cr_expect_eq(label_of(&labels, "practice/1.jpg"), NO_LABEL, "%zu", i);
    }
}

Test(labels, the_nearest_folder_counts_and_rows_must_agree) {
    const label_table labels =
        read_labels(scratch_file("labels.csv", "pets/,0\npets/dogs/,207\nodd.jpg,5\n1,1\n2,2\n"));
    cr_assert_eq(label_of(&labels, "pets/dogs/small/a.jpg"), 207);
    cr_assert_eq(label_of(&labels, "pets/other/a.jpg"), 0);
    ASSERT_FAILS(labels_find(&labels, "pets/odd.jpg", &(int){0}, &test_error), HEED_BAD_INPUT,
                 "for 'odd.jpg', but n01440764 for 'pets'");
    ASSERT_FAILS(labels_find(&labels, "2/1.jpg", &(int){0}, &test_error), HEED_BAD_INPUT,
                 "end a folder's name with /");
}

Test(labels, the_checksum_follows_the_meaning_and_is_what_earlier_caches_recorded) {
    const uint64_t first = read_labels(scratch_file("a", "a/1.jpg 0\nb/1.jpg 2\n")).checksum;
    cr_assert_neq(read_labels(scratch_file("b", "a/1.jpg 0\nc/1.jpg 2\n")).checksum, first);
    cr_assert_eq(read_labels(scratch_file("c", "b/1.jpg,white shark\na/1.jpg,tench\n")).checksum,
                 first);
    cr_assert_eq(read_labels(scratch_file("d", "path,from 0\nval/B.jpg,1\na.JPEG,0\n")).checksum,
                 0xdb6abcc11485cb22);
}

Test(labels, a_table_may_come_through_a_pipe) {
    shell_ok("mkfifo pipe; echo a.jpg,pizza >pipe &");
    const label_table labels = read_labels(scratch("pipe"));
    cr_assert_eq(label_of(&labels, "a.jpg"), 963);
}

Test(labels, ambiguous_lists_are_refused) {
    const char *cases[][2] = {
        {"a.jpg 1\nb.jpg 2\n", "from 0 or from 1"},
        {"a.jpg 0\nb.jpg 1000\n", "line 2: label 1000"},
        {"a.jpg,NaN\nb.jpg,0\n", "line 1: unknown class 'NaN'"},
        {"a.jpg,0\nb.jpg,0.5\n", "line 2: label 0.5"},
        {"490\n361\n", "devkit"},
        {"n01440764\nn01440764\n", "has 2 labels without names"},
        {"a.jpg 0\nA.jpg 5\n", "two different classes"},
        {"folder,index\ndogs,207\n", "from 0 or from 1"},
        {"path,from 1\ndogs,0\n", "label 0 is not from 1 to 1000"},
        {"n,picture,kind\n0,a.jpg,tench\n", "the row's number"},
        {"file,label,class\na.jpg,1,tench\n", "line 2: 'tench' is n01440764, but"},
        {"file,class\na.jpg,\n", "line 2: the class is missing"},
        {"folder,class\nbirds,crane\n", "line 2: 'crane' could be"},
        {"folder,class\nfish,trench\n", "line 2: unknown class 'trench'"},
        {"a.jpg 0\nb.jpg 1\nc.jpg 2\n", "labels 0 to 2 may be ImageNet's first classes"},
        {"file_name,label\na.jpg,1\nb.jpg,0\n", "classes.txt with a class's id or name"},
        {"t.png,n02100583 n02701002\n", "'n02701002' is a second class"},
        {"t.png n02100583 n02701002\n", "'n02701002' is a second class"},
        {"t.png,tench,goldfish\n", "'goldfish' is a second class"},
        {"ImageId,PredictionString\nt,n02100583 1 2 3 4 n02701002 1 2 3 4\n", "a second class"},
        {"0\t1.000000\ta.jpg\n1\t207.000000\tb.jpg\n", "MXNet's list"},
        {"{\"file_name\": \"a.jpg\", \"label\": 1}\n", "JSON Lines; convert it to CSV"},
        {"PAR1", "it is Parquet"},
        {"tench\ntrench\n", "class 1: unknown class 'trench'"},
        {"a.jpg n01440764\nb.jpg n00000000\n", "unknown class id"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(labels_read(test_arena, scratch_file("labels.txt", cases[i][0]),
                                 &(label_table){0}, &test_error),
                     HEED_BAD_INPUT, cases[i][1]);
}

Test(labels, a_run_of_numbers_from_0_needs_something_that_says_what_they_mean) {
    const char *imagenets[] = {"path,from 0\na.jpg,0\nb.jpg,1\n", "a.jpg 0\nb.jpg 1\nc.jpg 3\n",
                               "n01440764/a.jpg 0\nn01443537/b.jpg 1\n",
                               "path,label,class\na.jpg,0,tench\nb.jpg,1,goldfish\n",
                               shell_ok("echo b.jpg 1; seq 0 999 | sed 's/.*/&.jpg &/'")};
    scratch_file("classes.txt", "n01443537 goldfish, Carassius auratus\ngolden retriever\n");
    for (size_t i = 0; i < COUNT_OF(imagenets); i++) {
        const label_table labels = read_labels(scratch_file("labels.csv", imagenets[i]));
        cr_expect_eq(label_of(&labels, "b.jpg"), 1, "%zu", i);
    }
    const label_table subset =
        read_labels(scratch_file("metadata.csv", "file_name,label\na.jpg,0\nb.jpg,1\n"));
    cr_assert(label_of(&subset, "a.jpg") == 1 && label_of(&subset, "b.jpg") == 207);
    const label_table mxnet =
        read_labels(scratch_file("val.lst", "row\tlabel\tpath\n0\t0.0\ta.jpg\n1\t207.0\tb.jpg\n"));
    cr_assert_eq(label_of(&mxnet, "b.jpg"), 207);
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
