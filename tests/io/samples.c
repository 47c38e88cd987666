#include "tests/support/study.h"

#include "io/archive/samples.h"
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
                        "tar cf - n0* | head -c 20000 | gzip >vast.tgz");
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
