#include "tests/support/study.h"

#include "io/archive/samples.h"
#include "io/fs/inputs.h"
#include "io/fs/walk.h"
#include "tests/support/faults.h"

#include <stdlib.h>
#include <unistd.h>

/* Reading does not decode, so a JPEG's first bytes and a letter do for an image. */
#define MAKE_IMAGE                                                                                 \
    "image() { mkdir -p \"$(dirname \"$1\")\"; printf '\\377\\330\\377%%s' $2 >\"$1\"; }; "

/* Lists each image as its letter and label, in the order of the letters. An empty one is a ?. */
static heed_status list(const char *input, sample_rules rules, const char **listing) {
    SCOPED_ARENA(memory);
    sample_reader *reader;
    const char *found_by_letter[128] = {0};
    TRY(samples_open(&memory, scratch(input), rules, &reader, &test_error));
    for (sample found;;) {
        TRY(samples_next(reader, &found, &test_error));
        if (!found.place)
            break;
        const uint8_t letter = found.file.size > 3 ? found.file.data[3] : '?';
        const char *earlier = found_by_letter[letter] ? found_by_letter[letter] : "";
        found_by_letter[letter] = text_of("%s%c%d ", earlier, letter, found.label);
    }
    *listing = "";
    for (size_t letter = 0; letter < COUNT_OF(found_by_letter); letter++)
        *listing =
            text_of("%s%s", *listing, found_by_letter[letter] ? found_by_letter[letter] : "");
    return HEED_OK;
}

static void expect_listing(const char *input, sample_rules rules, const char *expected) {
    const char *listing;
    ASSERT_OK(list(input, rules, &listing));
    cr_expect_str_eq(listing, expected, "%s: %s", input, listing);
}

static void expect_refusal(const char *input, const char *cause) {
    const char *listing;
    cr_assert_neq(list(input, (sample_rules){0}, &listing), HEED_OK, "%s", input);
    ASSERT_CONTAINS(test_error.message, input);
    ASSERT_CONTAINS(test_error.message, cause);
}

Test(samples, every_layout_gives_the_same_images_and_labels) {
    shell_ok(
        MAKE_IMAGE
        "image tree/n01440764/a.JPEG a; image 'tree/n01440764/é b.jpg' b;"
        "image tree/deep/n15075141-tissue/c c; echo hi >tree/README; echo x "
        ">tree/n01440764/._a.JPEG;"
        "image tree/n01440764/.ipynb_checkpoints/a-checkpoint.JPEG a;"
        "image tree/n01440764/@eaDir/a.JPEG/thumb.jpg t; image tree/.Trash-1000/n01440764_d.jpg d;"
        "image flat/n01440764_a.JPEG a; image flat/b_N01440764.png b; image "
        "flat/n15075141_c.JPEG c;"
        "image web/1.jpg a; image web/2.jpg b; image web/3.jpg c; echo {} >web/2.json;"
        "printf 0 >web/1.cls; printf '0\\r\\n' >web/2.cls; echo 999 >web/3.cls;"
        "tar cf flat.tar -C flat .; tar czf tree.tgz tree; tar cJf tree.tar.xz tree;"
        "tar --zstd -cf tree.tar.zst tree; zip -qr tree.zip tree; ln -s tree link;"
        "tar cf web.tar -C web 1.cls 1.jpg 2.jpg 2.json 2.cls 3.jpg 3.cls;"
        "tar cf n01440764.tar -C tree/n01440764 .; tar cf n15075141.tar -C tree/deep/n1* c;"
        "tar cf 1.tar tree/n0*; tar cf 2.tar tree/deep; cat ?.tar >joined.tar;"
        "gzip -c ?.tar >joined.tgz;"
        "tar cjf tree.tar.bz2 tree; zip -q nested.zip tree.tgz; cp -r tree mac; image "
        "mac/__MACOSX/._b.jpg x;"
        "tar cf official.tar n*.tar; mkdir shards; cp n*.tar shards; cp flat.tar unnamed");
    const char *inputs[] = {"tree",         "tree/",      "link",       "flat",
                            "web",          "flat.tar",   "tree.tgz",   "tree.tar.xz",
                            "tree.tar.zst", "tree.zip",   "web.tar",    "official.tar",
                            "shards",       "unnamed",    "joined.tar", "joined.tgz",
                            "tree.tar.bz2", "nested.zip", "mac"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        expect_listing(inputs[i], (sample_rules){0}, "a0 b0 c999 ");
    expect_listing("tree/n01440764/a.JPEG", (sample_rules){0}, "a0 ");
    expect_listing("tree.tgz", (sample_rules){.match = "*/deep/*"}, "c999 ");
}

Test(samples, looking_at_a_folder_does_not_change_it_and_other_hidden_names_are_read) {
    input_summary before, after;
    shell_ok(MAKE_IMAGE "image .cache/n01440764/a.jpg a; tar cf packed.tar .cache");
    ASSERT_OK(input_summarise(scratch(".cache"), NULL, &before, &test_error));
    shell_ok("echo x >.cache/.DS_Store; echo x >.cache/n01440764/Thumbs.db");
    ASSERT_OK(input_summarise(scratch(".cache"), NULL, &after, &test_error));
    cr_assert(before.stamp == after.stamp && after.bytes == 4);
    expect_listing("packed.tar", (sample_rules){0}, "a0 ");
}

Test(samples, heeds_own_output_within_an_input_is_no_part_of_it) {
    input_summary summary;
    shell_ok(MAKE_IMAGE
             "image data/n01440764/a.jpg a; touch data/n01440764/.lock;"
             "image data/run/report/figure.svg f; mkdir data/run/records; touch data/run/.lock");
    expect_listing("data", (sample_rules){0}, "a0 ");
    ASSERT_OK(input_summarise(scratch("data"), NULL, &summary, &test_error));
    cr_assert_eq(summary.bytes, 4);
}

Test(samples, inputs_that_swap_names_have_changed) {
    shell_ok(MAKE_IMAGE "image n01440764/a.jpg a; image n01443537/b.jpg b");
    const char *paths[] = {scratch("n01440764"), scratch("n01443537")};
    input_list before, reordered, after;
    ASSERT_OK(inputs_resolve(test_arena, paths, 2, NULL, &before, &test_error));
    ASSERT_OK(inputs_resolve(test_arena, (const char *[]){paths[1], scratch("./n01440764/")}, 2,
                             NULL, &reordered, &test_error));
    shell_ok("mv n01440764 x; mv n01443537 n01440764; mv x n01443537");
    ASSERT_OK(inputs_resolve(test_arena, paths, 2, NULL, &after, &test_error));
    cr_assert(json_equal(before.description, reordered.description));
    cr_assert(!json_equal(before.description, after.description));
}

Test(samples, loose_images_can_be_left_for_the_caller_to_read) {
    shell_ok(MAKE_IMAGE "image n01440764/a.jpg a; image n01440764/b b; cd n0*; tar cf c.tar a.jpg");
    sample_reader *reader;
    ASSERT_OK(samples_open(test_arena, scratch("n01440764"), (sample_rules){.leave_unread = true},
                           &reader, &test_error));
    for (size_t i = 0; i < 3; i++) {
        sample found;
        ASSERT_OK(samples_next(reader, &found, &test_error));
        cr_assert(found.size == 4 && found.unread == (i == 0) && found.file.size == (i ? 4 : 0));
    }
}

Test(samples, kaggles_tree_gives_either_split) {
    shell_ok(MAKE_IMAGE
             "mkdir ILSVRC; cd ILSVRC; image Data/CLS-LOC/train/n01440764/n01440764_1.JPEG a;"
             "image Data/CLS-LOC/val/ILSVRC2012_val_00000001.JPEG b;"
             "image Data/CLS-LOC/test/ILSVRC2012_test_00000001.JPEG c;"
             "mkdir -p Annotations/CLS-LOC/train/n01440764;"
             "echo '<annotation/>' >Annotations/CLS-LOC/train/n01440764/n01440764_1.xml");
    label_table labels;
    const char *solution = scratch_file(
        "solution.csv", "ImageId,PredictionString\nILSVRC2012_val_00000001,n15075141 1 2 3 4\n");
    ASSERT_OK(labels_read(test_arena, solution, &labels, &test_error));
    expect_listing("ILSVRC", (sample_rules){.match = "*/train/*"}, "a0 ");
    expect_listing("ILSVRC", (sample_rules){&labels, "*/val/*"}, "b999 ");
    expect_refusal("ILSVRC", "--match");
}

Test(samples, numbered_folders_are_labels_unless_they_could_be_something_else) {
    shell_ok(
        MAKE_IMAGE
        "image v2/0/x.jpeg a; image v2/2/x.jpeg b; image v2/10/x.jpeg c; tar cf v2.tar -C v2 .;"
        "image imagenetv2-top-images/207/x.jpeg a; image dogs/207/x.jpeg a;"
        "image anew/0/x.jpg a; image anew/1/x.jpg b; image one/1000/x.jpg a;"
        "image shards/0/1.jpg a; echo 7 >shards/0/1.cls; cp -r shards lost; image lost/0/2.jpg b;"
        "mkdir all; cd all; seq 0 999 | xargs mkdir; for n in *; do : >$n/x.jpg; done");
    expect_listing("v2", (sample_rules){0}, "a0 b2 c10 ");
    expect_listing("v2.tar", (sample_rules){0}, "a0 b2 c10 ");
    expect_listing("imagenetv2-top-images", (sample_rules){0}, "a207 ");
    expect_listing("shards", (sample_rules){0}, "a7 ");
    expect_listing("all", (sample_rules){0}, shell_ok("LC_ALL=C ls all | xargs printf '?%%s '"));
    expect_refusal("dogs", "from 0 or from 1");
    expect_refusal("anew", "numbered anew");
    expect_refusal("one", "1000, is not a label");
    expect_refusal("lost", "only a numbered folder");

    label_table labels;
    ASSERT_OK(labels_read(test_arena, scratch_file("map.csv", "0,goldfish\n1,tench\n"), &labels,
                          &test_error));
    expect_listing("anew", (sample_rules){&labels}, "a1 b0 ");
}

Test(samples, links_within_archives_give_what_they_give_on_the_disk) {
    shell_ok(
        MAKE_IMAGE
        "mkdir tree; cd tree; image pool/a a; image pool/b b; image pool/tissue/c.jpg c;"
        "mkdir -p set/n01440764; cd set; ln ../pool/a n01440764/hard.jpg; ln -s .. up;"
        "ln -s ../../pool/b n01440764/soft; ln -s ./soft n01440764/again.jpg;"
        "ln -s ../pool/tissue n15075141; ln -s ../pool/a 1.jpg; echo 0 >1.cls; cd ../..;"
        "tar cf before.tar --sort=name -C tree pool set; tar czf after.tgz --sort=name -C tree set "
        "pool;"
        "(cd tree; find pool set | sort | zip -qy -@ ../links.zip); tar cf nested.tar after.tgz");
    const char *inputs[] = {"tree", "before.tar", "after.tgz", "links.zip", "nested.tar"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        expect_listing(inputs[i], (sample_rules){.match = "set/*"}, "a0 a0 b0 b0 c999 ");
}

Test(samples, a_link_that_leads_out_of_its_archive_is_never_passed_over) {
    shell_ok(MAKE_IMAGE "image n01440764_a.jpg a; ln -s \"$PWD/n01440764_a.jpg\" n01440764_b.jpg;"
                        "ln -s gone README; ln -s gone n15075141; ln -s gone 1.cls;"
                        "tar cf image.tar n01440764_* n01440764_a.jpg README;"
                        "tar cf folder.tar n*; tar cf statement.tar 1.cls");
    expect_listing("image.tar", (sample_rules){0}, "?0 a0 ");
    expect_refusal("folder.tar", "n15075141: a link that cannot be followed");
    expect_refusal("statement.tar", "1.cls: a link that cannot be followed");
}

Test(samples, an_archive_cut_at_any_byte_is_refused_or_whole) {
    shell_ok(MAKE_IMAGE
             "image n01440764_a.jpg a; image n01440764_b.jpg b; tar -b1 -cf a.tar n0*;"
             "gzip -k a.tar; xz -k a.tar; zstd -q a.tar; bzip2 -k a.tar; zip -q a.zip n0*");
    const char *inputs[] = {"a.tar", "a.tar.gz", "a.tar.xz", "a.tar.zst", "a.tar.bz2", "a.zip"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const char *path = scratch(inputs[i]), *listing;
        expect_listing(inputs[i], (sample_rules){0}, "a0 b0 ");
        for (long size = size_of(path); size-- > 0;) {
            cr_assert_eq(truncate(path, size), 0);
            if (list(inputs[i], (sample_rules){0}, &listing) == HEED_OK)
                cr_assert_str_eq(listing, "a0 b0 ", "%s at %ld", inputs[i], size);
        }
    }
}

Test(samples, a_flipped_bit_in_a_compressed_archive_is_refused_or_harmless) {
    shell_ok(MAKE_IMAGE "image n01440764_a.jpg a; image n01440764_b.jpg b; tar -b1 -cf a.tar n0*;"
                        "gzip -k a.tar; xz -k a.tar; zstd -q a.tar; bzip2 -k a.tar; tar -b1 -cf "
                        "outer.tar a.tar.gz");
    const char *inputs[] = {"a.tar.gz", "a.tar.xz", "a.tar.zst", "a.tar.bz2", "outer.tar"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const char *path = scratch(inputs[i]), *listing;
        for (long offset = size_of(path); offset-- > 0;) {
            flip_bit(path, offset);
            if (list(inputs[i], (sample_rules){0}, &listing) == HEED_OK)
                cr_assert_str_eq(listing, "a0 b0 ", "%s at %ld", inputs[i], offset);
            flip_bit(path, offset);
        }
    }
    flip_bit(scratch("a.tar.gz"), size_of(scratch("a.tar.gz")) - 6);
    expect_refusal("a.tar.gz", "incorrect data check");
}

Test(samples, a_truncated_archive_is_never_a_short_success) {
    shell_ok(MAKE_IMAGE "image n01440764_a.jpg a; image n01440764_b.jpg b; tar cf whole.tar n0*;"
                        "head -c 1024 whole.tar >between.tar; head -c 1200 whole.tar >header.tar;"
                        "head -c 1538 whole.tar >content.tar; tar cf inner.tar between.tar;"
                        "gzip -k whole.tar; head -c 90 whole.tar.gz >cut.tar.gz; : >empty.tar;"
                        "cat whole.tar content.tar >joined.tar; cp between.tar zeros.tar; truncate "
                        "-s 20M zeros.tar");
    const char *inputs[] = {"between.tar", "header.tar", "content.tar", "inner.tar",
                            "cut.tar.gz",  "empty.tar",  "joined.tar",  "zeros.tar"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        expect_refusal(inputs[i], "cannot read the archive");
}

Test(samples, input_past_a_limit_is_skipped_or_refused_unread) {
    shell_ok(MAKE_IMAGE "image n01440764_a.jpg a; for n in 1 2 3 4 5 6 7 8 9; do "
                        "tar cf $n.tar $(ls $((n - 1)).tar || ls n0*); done; truncate -s 600M n0*;"
                        "head -c 20000 <(tar cf - n0*) | gzip >vast.tgz");
    expect_listing("8.tar", (sample_rules){0}, "a0 ");
    expect_refusal("9.tar", "nested more than 8 deep");
    expect_listing("n01440764_a.jpg", (sample_rules){0}, "?0 ");
    expect_refusal("vast.tgz", "limit of 256 MiB");
}

Test(samples, a_doubtful_class_is_refused_with_its_cause) {
    shell_ok(MAKE_IMAGE
             "image bare/a.jpg a; image unknown/n99999999_a.jpg a; mkdir nothing;"
             "image clash/n01440764_a.jpg a; echo 1 >clash/n01440764_a.cls;"
             "image twice/n01440764/n15075141_a.jpg a; image range/a.jpg a; echo 1000 >range/a.cls;"
             "image stray/a.jpg a; image stray/b.jpg b; echo 1 >stray/a.cls");
    expect_refusal("bare", "--labels");
    expect_refusal("unknown", "unknown class id n99999999");
    expect_refusal("clash", "its .cls member says n01443537");
    expect_refusal("twice", "n15075141");
    expect_refusal("range", "not a label from 0 to 999");
    expect_refusal("stray", "b.jpg");
    expect_refusal("nothing", "holds no images");
    expect_refusal("absent", "No such file");
}

Test(samples, joined_archives_are_read_whole_or_refused) {
    shell_ok(
        MAKE_IMAGE
        "image n01440764_a.jpg a; image n01440764_b.jpg b; tar cf 1.tar *a.jpg; tar cf 2.tar "
        "*b.jpg;"
        "for tool in gzip bzip2; do for n in 1 2; do $tool <$n.tar | dd bs=10240 conv=sync "
        "iflag=fullblock; done >padded.$tool; done; bzip2 -c ?.tar >joined.tbz2;"
        "zip -q 1.zip *a.jpg; zip -q 2.zip *b.jpg; cat ?.zip >joined.zip; tar cf in.tar joined.zip;"
        "cp 1.tar added.tar; tar Af added.tar 2.tar; zip -q -fz 64.zip n0*; tar cf 64.tar 64.zip;"
        "tar -b2048 -cf - *a.jpg >large.tar; tar -b126 -cf - *b.jpg >>large.tar");
    const char *whole[] = {"padded.gzip", "joined.tbz2", "added.tar",
                           "64.zip",      "64.tar",      "large.tar"};
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        expect_listing(whole[i], (sample_rules){0}, "a0 b0 ");
    expect_refusal("padded.bzip2", "more follows its bzip2 stream");
    expect_refusal("joined.zip", "more than one zip");
    expect_refusal("in.tar", "more than one zip");
}

Test(samples, zeros_where_members_were_are_refused) {
    shell_ok(MAKE_IMAGE
             "for n in $(seq 40); do image n01440764_$n.jpg a; done; tar cf whole.tar n0*;"
             "zero() { cp whole.tar $1; dd if=/dev/zero of=$1 bs=1024 seek=$2 count=$3 "
             "conv=notrunc; }; zero first.tar 0 2; zero middle.tar 3 6; zero last.tar 9 31");
    expect_refusal("first.tar", "a hole: 2048 bytes of zeros from byte 0 on");
    expect_refusal("middle.tar", "a hole: 6144 bytes of zeros from byte 3072 on");
    expect_refusal("last.tar", "like an unfinished download");
}

Test(samples, an_inner_tar_may_be_sparse_or_end_a_block_of_its_zip) {
    shell_ok(MAKE_IMAGE
             "image n01440764_a.jpg a; image n01440764_b.jpg b; head -c 300000 /dev/zero >gap;"
             "tar cf dense.tar *a.jpg gap *b.jpg; cp --sparse=always dense.tar inner.tar;"
             "for form in gnu pax; do tar -S --hole-detection=raw -H $form -cf $form.tar "
             "inner.tar; done;"
             /* The inner tar's content starts 1 MiB into the zip. */
             "tar cf x.tar n0*; head -c $((1048576 - 37 - 35)) /dev/zero >pad.txt;"
             "zip -q0X edge.zip pad.txt x.tar gap");
    cr_assert_lt(size_of(scratch("gnu.tar")), 100000);
    const char *inputs[] = {"gnu.tar", "pax.tar", "edge.zip"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        expect_listing(inputs[i], (sample_rules){0}, "a0 b0 ");
}

Test(samples, folders_may_be_named_for_their_classes) {
    shell_ok(
        MAKE_IMAGE
        "image words/goldfish/x.jpg a; image words/Golden_Retriever/small/x.jpg b;"
        "image 'words/projectile, missile/x.jpg' c; image words/stinkhorn-mushroom/x.jpg d;"
        "tar cf words.tar words; tar cf goldfish.tar -C words/goldfish .; image library/own/x.jpg "
        "a;"
        "for angle in 0 90 270; do image angles/goldfish/$angle/x.jpg a; done;"
        "for angle in 0 90; do image own/cat/$angle/x.jpg a; image own/dog/$angle/x.jpg b; done;"
        "image both/pizza/plate/x.jpg a; image birds/crane/x.jpg a");
    expect_listing("words", (sample_rules){0}, "a1 b207 c744 d994 ");
    expect_listing("words.tar", (sample_rules){0}, "a1 b207 c744 d994 ");
    expect_listing("words/goldfish/", (sample_rules){0}, "a1 ");
    expect_listing("words/goldfish/x.jpg", (sample_rules){0}, "a1 ");
    expect_listing("goldfish.tar", (sample_rules){0}, "a1 ");
    expect_refusal("library/own", "its class is unknown");
    expect_refusal("angles", "a folder's name says n01443537 (label 1), but its folder's number");
    expect_refusal("angles/goldfish/", "a folder's name says");
    expect_refusal("own", "numbered folders lie in both cat and dog");
    expect_refusal("both", "a folder's name says");
    expect_refusal("birds", "'crane' could be");
}

Test(samples, webdatasets_members_are_matched_by_key_in_any_order) {
    shell_ok(
        MAKE_IMAGE
        "image 1.jpg a; image 2.jpg b; echo 7 >1.cls; echo n15075141 >2.cls;"
        "tar cf after.tar ?.jpg ?.cls; tar czf before.tgz ?.cls ?.jpg; tar cf nested.tar after.tar;"
        "image 3.input.jpg a; echo 7 >3.output.cls; image 4.png b; echo '{\"label\": 999}' >4.json;"
        "tar cf fields.tar 3.* 4.*; image c_0.25.jpg a; echo 7 >c_0.25.cls; image c_0.5.jpg b;"
        "echo 999 >c_0.5.cls; tar cf dots.tar c_*; tar cf lost.tar c_0.25.* c_0.5.jpg;"
        "echo '{\"label\": 3}' | tee 1.json >n15075141_5.json; image n15075141_5.jpg b;"
        "tar cf codes.tar 1.* n1*; mkdir other; echo 8 >other/1.cls;"
        "tar cf twice.tar 1.jpg 2.jpg 1.cls 2.cls -C other 1.cls;"
        "mkfifo pipe; cat after.tar >pipe &");
    expect_refusal("pipe", "in a stream, a .cls or .json member must lie next to its image");
    const char *inputs[] = {"after.tar",  "before.tgz", "nested.tar",
                            "fields.tar", "dots.tar",   "codes.tar"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        expect_listing(inputs[i], (sample_rules){0}, "a7 b999 ");
    expect_refusal("lost.tar", "c_0.5.jpg: its class is unknown");
    expect_refusal("twice.tar", "two members with its key give different classes");
}

Test(samples, a_samples_mask_is_no_image_of_its_class) {
    shell_ok(MAKE_IMAGE
             "image set/1.jpg a; image set/1.seg.png m; image set/1.edges.png m; echo 7 >set/1.cls;"
             "image set/n01440764_2.depth.png m; image set/n01440764_2.png b;"
             "image set/n01440764_2.flipped.png c; image set/3.left.jpg d; image set/3.right.jpg e;"
             "echo 9 >set/3.cls; tar cf set.tar --sort=name set");
    expect_listing("set", (sample_rules){0}, "a7 b0 c0 d9 e9 ");
    expect_listing("set.tar", (sample_rules){0}, "a7 b0 c0 d9 e9 ");
}

Test(samples, a_class_list_says_what_numbers_mean) {
    shell_ok(MAKE_IMAGE
             "image web/x.jpg a; echo 1 >web/x.cls; image web/y.jpg b; echo 0 >web/y.cls;"
             "image tree/1/x.jpg a; image tree/0/x.jpg b; image past/2/x.jpg a");
    label_table labels;
    ASSERT_OK(labels_read(test_arena, scratch_file("classes.txt", "pizza\r\nn02099601\r\n"),
                          &labels, &test_error));
    expect_listing("web", (sample_rules){&labels}, "a207 b963 ");
    expect_listing("tree", (sample_rules){&labels}, "a207 b963 ");
    ASSERT_FAILS(list("past", (sample_rules){&labels}, &(const char *){0}), HEED_BAD_INPUT,
                 "the number 2 is past");
}

Test(samples, a_format_that_is_not_read_is_named_with_a_remedy) {
    shell_ok(
        MAKE_IMAGE
        "mkdir hub; printf 'PAR1%%0600dPAR1' 0 >hub/train.parquet; image beside/n01440764.jpg a;"
        "cp hub/* beside; cp -r beside rar; echo 'Rar!' >rar/more.rar; cp -r beside unnamed;"
        "tar cf unnamed/more.001 beside; echo x >images.npy; zip -q images.npz images.npy;"
        /* Method 9, in the member's header and in the directory. */
        "zip -q0Xj 64.zip beside/*.jpg; for at in 8 57; do "
        "printf '\\11' | dd of=64.zip bs=1 seek=$at conv=notrunc; done");
    expect_listing("beside", (sample_rules){0}, "a0 ");
    expect_refusal("hub", "train.parquet is Parquet; save its images as files");
    expect_refusal("hub/train.parquet", "it is Parquet; save its images as files");
    expect_refusal("images.npz", "a NumPy array; save its images as files");
    shell_ok("gzip -k beside/*.jpg");
    expect_refusal("beside", "it is a compressed image; unpack it");
    expect_refusal("rar", "a RAR archive; unpack it");
    expect_refusal("unnamed", "it is a tar; end its name in .tar");
    expect_refusal("64.zip", "Deflate64, as Windows does to large zips; unpack it");
}
