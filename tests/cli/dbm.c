/* The dbm commands as a user meets them. NumPy, Pillow and safetensors read what they write. */
#include "tests/support/support.h"

static void python(const char *script) {
    shell_ok("\"${HEED_PYTHON:-python3}\" '%s'",
             scratch_file("check.py", text_of("import numpy as np\n%s\n", script)));
}

static void assert_refused(const char *arguments, int status, const char *cause) {
    const shell_result result = shell("heed dbm %s --quiet", arguments);
    cr_assert_eq(result.status, status, "%s: %s", arguments, result.err);
    ASSERT_CONTAINS(result.err, cause);
    cr_assert(status != 1 || strchr(result.err, '\n')[1] == '\0', "not one line: %s", result.err);
}

/* `heed dbm evaluate TRIAL` gives a header and some rows, and the table has each. */
static void assert_rows_are_in(const char *table, const char *trial) {
    shell_ok(
        "heed dbm evaluate %s >rows; test $(wc -l <rows) -gt 1; grep -Fxf %s rows | cmp - rows",
        trial, table);
}

static const char TRAIN[] = "train --data shapes --count 200 --epochs 1 --layers 8,30 --fields 7,0 "
                            "--out m.safetensors";

Test(dbm_command, generated_sets_agree_with_their_ground_truth) {
    shell_ok("heed dbm data multi-shapes --count 3000 --out multi && "
             "heed dbm data multi-shapes --count 3000 --split validation --out other && "
             "heed dbm data shapes-clutter --count 3000 --clutter 1 --out clutter");
    python("images, objects, labels, centres = (np.load(f'multi/{n}.npy') for n in\n"
           "    ('images', 'objects', 'labels', 'centres'))\n"
           "assert (images == objects.max(1)).all() and images.shape == (3000, 20, 20)\n"
           "assert (objects.sum((2, 3)) == np.where(labels == 0, 40, 48)).all()\n"
           "assert (abs(np.bincount(labels.ravel()) - 3000) < 200).all()\n"
           "assert len(np.unique(objects.reshape(-1, 400), axis=0)) == 14 * 14 + 2 * 14 * 9\n"
           "sag = objects.sum(3) @ np.arange(20) / objects.sum((2, 3)) - centres[..., 0]\n"
           "assert (np.sign(sag) == np.choose(labels, [0, 1, -1])).all()\n"
           "assert (images != np.load('other/images.npy')).any((1, 2)).all()\n"
           "clean, noisy = np.load('clutter/objects.npy')[:, 0], np.load('clutter/images.npy')\n"
           "assert (noisy >= clean).all() and 3.5 < (noisy - clean).sum() / 3000 < 4.2");
    assert_refused("data shapes --count 5 --out multi", 1, "was made with count 3000, not 5");
}

/* Noise in the form of MNIST's test set, in the folder `mnist`. */
static void write_mnist(void) {
    python("import gzip, os\nos.mkdir('mnist')\n"
           "def write(name, array):\n"
           "    np.save(name[:6], array)\n"
           "    header = np.array([0x800 + array.ndim, *array.shape], '>u4').tobytes()\n"
           "    with gzip.open(f'mnist/t10k-{name}-ubyte.gz', 'wb') as file:\n"
           "        file.write(header + array.tobytes())\n"
           "draw = np.random.default_rng(0).integers\n"
           "write('images-idx3', draw(0, 256, (1000, 28, 28), np.uint8))\n"
           "write('labels-idx1', draw(0, 10, 1000, np.uint8))");
}

Test(dbm_command, mnist_is_read_gzipped_or_not) {
    write_mnist();
    shell_ok(
        "cp -r mnist plain; gunzip plain/*; cp -r mnist cut; truncate -s -4 cut/t10k-labels*; "
        "heed dbm data mnist --mnist mnist --out a; heed dbm data mnist --mnist plain --out b; "
        "diff -r a b");
    python("assert np.array_equal(np.load('a/images.npy'), np.load('images.npy') / 255 > 0.5)\n"
           "assert np.array_equal(np.load('a/labels.npy').ravel(), np.load('labels.npy'))");
    assert_refused("data mnist --mnist cut --out c", 1, "t10k-labels-idx1-ubyte.gz: truncated");
    assert_refused("data mnist --mnist plain --count 1001 --out c", 1, "has 1000 images");
}

Test(dbm_command, files_score_as_the_named_set_does) {
    shell_ok("heed dbm %s && heed dbm data multi-shapes --count 50 --out =scenes", TRAIN);
    shell_ok(
        "heed dbm evaluate m.safetensors --data multi-shapes --count 50 --spotlight > a.csv && "
        "heed dbm evaluate m.safetensors --data =scenes --spotlight --out b.csv && "
        "test \"$(cut -d, -f2- a.csv)\" = \"$(cut -d, -f2- b.csv)\"");
    ASSERT_CONTAINS(read_text(scratch("a.csv")),
                    "data,model,attention,cycles,class_error,reconstruction_error,");
    ASSERT_CONTAINS(read_text(scratch("b.csv")), "'=scenes");
    ASSERT_CONTAINS(
        shell_ok("heed dbm evaluate m.safetensors --data =scenes/images.npy --cycles 3"),
        ",rrf-2,none,3,,0.");
}

/* Weights of ±40 copy the image into the hidden layer, so the scores are known. The first object
 * is class 0 and the second class 1, and the label is 1 if the last pixel is on. */
Test(dbm_command, scores_count_the_best_object_or_the_spotlit_one) {
    python(
        "import json, os\nfrom safetensors.numpy import save_file\n"
        "label = np.zeros((4, 2)); label[3, 1] = 9\n"
        "tensors = {'layer1.weight': np.full((4, 1, 1), 80), 'layer1.up_bias': np.full(4, -40),\n"
        "  'layer0.down_bias': np.full(4, -40), 'labels.weight': label, 'labels.bias': [1, 0]}\n"
        "layout = {'image': [2, 2], 'layers': [{'size': 2, 'field': 1}], 'classes': 2}\n"
        "save_file({k: np.float32(v) for k, v in tensors.items()}, 'm',\n"
        "  {'format': 'heed-dbm', 'version': '1', 'layout': json.dumps(layout)})\n"
        "objects = np.array([[1, 0, 0, 0], [0, 1, 1, 1]]).reshape(1, 2, 2, 2)\n"
        "os.mkdir('d'); np.save('d/objects', objects); np.save('d/images', objects.max(1))\n"
        "np.save('d/labels', [[0, 1]])");
    const char *command = "heed dbm evaluate m --data d --cycles 0";
    ASSERT_CONTAINS(shell_ok("%s", command), "none,0,0,0.25,");
    ASSERT_CONTAINS(shell_ok("%s --strength 1 --radius 9", command), "spotlight,0,1,0.75,");
    ASSERT_CONTAINS(shell_ok("%s --strength 900 --radius 1", command), "spotlight,0,0,");
}

Test(dbm_command, models_and_pictures_open_in_python) {
    shell_ok("heed dbm %s && heed dbm show m.safetensors --data shapes --count 2 && "
             "heed dbm show m.safetensors --data shapes --count 2 --cycles 4 --out a.gif && "
             "heed dbm sample m.safetensors --gap 2 && heed dbm filters m.safetensors --layer 2 && "
             "heed dbm data shapes --count 2 --out d",
             TRAIN);
    python("from PIL import Image\nfrom safetensors.numpy import load_file\n"
           "model = load_file('m.safetensors')\n"
           "assert model['layer1.weight'].shape == (64, 7, 7) and model['curve'].shape == (2, 2)\n"
           "assert model['layer2.weight'].shape == (30, 64)\n"
           "assert Image.open('a.gif').n_frames == 5\n"
           "for name in 'projections.png', 'a.gif':\n"
           "    tile = np.array(Image.open(name).convert('L'))[44:124:4, 10:90:4]\n"
           "    assert (tile == 255 * np.load('d/images.npy')[0]).all()\n"
           "for name in 'samples.png', 'filters.png':\n"
           "    assert len(np.unique(np.array(Image.open(name)))) > 10");
}

Test(dbm_command, info_describes_a_model) {
    const char *facts = shell_ok("heed dbm %s && heed info m.safetensors", TRAIN);
    ASSERT_CONTAINS(facts, "rrf-2");
    ASSERT_CONTAINS(facts, "[400, 64, 30]");
}

Test(dbm_command, bad_data_is_named_with_its_cause) {
    shell_ok("heed dbm %s", TRAIN);
    python("np.save('grey', np.full((3, 20, 20), 0.5)); np.save('flat', np.zeros(400))\n"
           "np.save('small', np.zeros((3, 8, 8), bool)); np.save('fine', np.zeros((3, 400), int))\n"
           "np.save('two', [0, 1]); np.save('minus', [0, -1, 1]); np.save('many', [0, 1, 7])");
    assert_refused("train --data grey.npy --out x", 1, "grey.npy: not binary");
    assert_refused("train --data flat.npy --out x", 1, "flat.npy: has the shape (400,)");
    assert_refused("train --data absent --out x", 1, "absent: no such file");
    assert_refused("train --data fine.npy --labels two.npy --out x", 1, "two.npy: has the shape");
    assert_refused("train --data fine.npy --labels minus.npy --out x", 1, "label 1 is -1");
    assert_refused("evaluate m.safetensors --data small.npy", 1, "small.npy: its images have");
    assert_refused("evaluate m.safetensors --data fine.npy --labels many.npy", 1, "labels up to 7");
    cr_assert_not(path_exists(scratch("x")));
    python("np.save('first', np.ones((3, 1, 20, 20))); np.save('last', np.ones((3, 20, 20, 1)))");
    shell_ok("for f in first last; do heed dbm evaluate m.safetensors --data $f.npy || exit; done");
}

Test(dbm_command, bad_usage_has_status_2) {
    shell_ok("heed dbm %s", TRAIN);
    assert_refused("train --data shapes --out x --epochs 0", 2, "epochs must be from 1");
    assert_refused("train --data shapes --out x --layers 9 --fields 21", 2, "does not fit");
    assert_refused("train --data shapes --out x --layers 9,9 --fields 3", 2,
                   "each of the 2 layers");
    assert_refused("evaluate m.safetensors --data shapes --zeta 0.5", 2, "zeta must be from 1");
    assert_refused("evaluate m.safetensors --data shapes --zeta 2,2", 2, "too many");
    assert_refused("evaluate m.safetensors --data shapes --cycles 5,1", 2, "ascending");
    assert_refused("evaluate m.safetensors --data shapes --cycles 1,,2", 2, "no value");
    assert_refused("filters m.safetensors --out m.safetensors", 2, "must end in .png");
    assert_refused("study faces --out x", 2, "one of shapes, mnist");
}

Test(dbm_command, models_are_never_overwritten_and_damage_is_found) {
    shell_ok("heed dbm %s && cp m.safetensors kept", TRAIN);
    ASSERT_CONTAINS(shell("cp kept m.checkpoint && heed dbm %s", TRAIN).err, "already trained");
    cr_assert_not(path_exists(scratch("m.checkpoint")));
    assert_refused(text_of("%s --epochs 2", TRAIN), 1, "was made with epochs 1, not 2");
    assert_refused("evaluate kept --data shapes --out m.safetensors", 1, "exists");
    shell_ok("cmp m.safetensors kept && head -c 5000 kept > cut");
    python("data = np.fromfile('kept', np.uint8); data[-400] ^= 1; data.tofile('flipped')");
    assert_refused("evaluate flipped --data shapes", 1, "flipped: damaged: its checksum");
    assert_refused("evaluate cut --data shapes", 1, "cut: truncated");
}

Test(dbm_command, a_study_writes_everything_once_and_can_be_checked) {
    const char *study = "study shapes --out s --epochs 1 --seeds 2 --training-count 100 "
                        "--validation-count 2 --count 10";
    shell_ok("heed dbm %s && cd s/figures && ls errors.pdf clutter.svg settling.gif data.png",
             study);
    assert_rows_are_in("s/models/seed-1/scores.csv",
                       "s/models/seed-1/plain.safetensors --data multi-shapes --count 10 --seed 1");
    python(
        "import csv\n"
        "def errors(path):\n"
        "    return {tuple(row[:4]): float(row[5]) for row in list(csv.reader(open(path)))[1:]}\n"
        "mean = errors('s/scores.csv')\n"
        "a, b = (errors(f's/models/seed-{i}/scores.csv') for i in (0, 1))\n"
        "assert len(mean) == 30 and {key[1] for key in mean} == {'plain', 'plain-2', 'rrf'}\n"
        "assert all(abs(mean[key] - (a[key] + b[key]) / 2) < 1e-9 for key in mean)");
    ASSERT_CONTAINS(read_text(scratch("s/report.html")), "Three layers beat two");
    cr_assert_str_eq(shell("heed dbm %s", study).err, "");
    assert_refused(text_of("%s --count 11", study), 1, "was made with count 10, not 11");
}

/* With 14 units in layer 1, NumPy lists its states and the labels, and sums out the other layers.
 */
Test(dbm_command, annealing_finds_a_trained_models_log_z_and_joint_training_raises_log_p) {
    shell_ok("t='heed dbm train --data shapes --side 12 --count 3000 --layers 14,70 --epochs 3' && "
             "$t --out greedy && $t --from greedy --joint-epochs 10 --joint-lr 0.05 --out joint && "
             "heed dbm data shapes --side 12 --count 40 --out d && for m in greedy joint; do "
             "heed dbm likelihood $m --data d --runs 400 --steps 3000 > $m.csv || exit; done");
    python(
        "from safetensors.numpy import load_file\nfrom scipy.special import logsumexp\n"
        "v = np.load('d/images.npy').reshape(40, -1)\n"
        "h = (np.arange(2**14)[:, None] >> np.arange(14) & 1).astype(float)\n"
        "log_p = {}\n"
        "for name in 'greedy', 'joint':\n"
        "    m, found = load_file(name), np.genfromtxt(name + '.csv', delimiter=',', names=True)\n"
        "    top = (h @ m['layer2.weight'].T + m['layer2.up_bias'])[..., None] + "
        "m['labels.weight']\n"
        "    above = logsumexp(np.logaddexp(0, top).sum(1) + m['labels.bias'], 1)\n"
        "    above += h @ (m['layer1.up_bias'] + m['layer1.down_bias'])\n"
        "    below = h @ m['layer1.weight'] + m['layer0.down_bias']\n"
        "    log_z = logsumexp(above + np.logaddexp(0, below).sum(1))\n"
        "    log_p[name] = logsumexp(v @ below.T + above, 1).mean() - log_z\n"
        "    assert abs(found['log_z'] - log_z) < 0.1, (found, log_z)\n"
        "    assert found['bound'] + found['log_z'] < log_p[name] + log_z + 1e-4\n"
        "assert log_p['joint'] > log_p['greedy'] + 1, log_p");
}

Test(dbm_command, exported_states_are_those_that_were_scored) {
    const char *trial = "m.safetensors --data multi-shapes --count 300 --zeta 2 --cycles 0,3";
    shell_ok("heed dbm %s && heed dbm evaluate %s --out scores.csv && "
             "heed dbm states %s --out some --threads 1 && "
             "heed dbm states %s --every-cycle --out all --threads 3",
             TRAIN, trial, trial, trial);
    python(
        "one, two, labels = (np.load(f'all/states/{n}.npy') for n in ('layer1', 'layer2', "
        "'labels'))\n"
        "assert one.shape == (4, 300, 8, 8) and two.shape == (4, 300, 30) and one.dtype == "
        "np.uint8\n"
        "assert (labels.sum(2).T == [0, 1, 1, 1]).all() and labels.shape == (4, 300, 3)\n"
        "assert list(np.load('some/cycles.npy')) == [0, 3] and len(np.load('all/images.npy')) == "
        "300\n"
        "assert (np.load('some/states/layer1.npy') == one[[0, 3]]).all()\n"
        "activity = np.genfromtxt('scores.csv', delimiter=',', names=True)['activity']\n"
        "assert np.allclose((one.sum((1, 2, 3)) + two.sum((1, 2)))[[0, 3]] / 300 / 94, activity)");
    assert_refused(text_of("states %s --inference mean-field --out some", trial), 1,
                   "was made with inference gibbs");
}

Test(dbm_command, a_sweeps_rows_are_those_of_single_trials) {
    const char *trial = "m.safetensors --data shapes-clutter --count 20 --inference mean-field";
    shell_ok(
        "heed dbm %s --layers 8,30,20 --fields 7,0,0 && "
        "heed dbm sweep %s --over zeta --layer 2 --zeta 3 --out z && "
        "heed dbm sweep %s --over clutter --values 0,7 --out c && ls z/sweep.svg c/sweep.pdf && "
        "heed dbm evaluate %s --zeta 3,1.5 | sed '1d; s/^/1.5,/' > z.csv && "
        "heed dbm evaluate %s --clutter 7 | sed '1d; s/^/7,/' > c.csv && "
        "grep ^1.5, z/sweep.csv | cmp - z.csv && grep ^7, c/sweep.csv | cmp - c.csv",
        TRAIN, trial, trial, trial, trial);
    ASSERT_CONTAINS(read_text(scratch("z/sweep.csv")), "zeta,data,model,attention,cycles,");
    ASSERT_CONTAINS(read_text(scratch("c/sweep.svg")), "Patches of clutter");
    assert_refused(text_of("sweep %s --over zeta --out c", trial), 1, "was made with");
}

Test(dbm_command, senseless_combinations_are_refused_before_any_work) {
    static const char *const CASES[][2] = {
        {"train --data shapes --out x --joint-lr 0.5", "need --joint-epochs"},
        {"train --data shapes --out x --from m.safetensors", "is for joint training"},
        {"train --data shapes --out x --joint-epochs 1 --layers 9", "two hidden layers or more"},
        {"train --data shapes --out x --joint-epochs 1 --joint-batch 1", "covariances"},
        {"train --data a.npy --labels b.npy --no-labels --out x", "no use for labels"},
        {"likelihood m.safetensors --data shapes --zeta 2", "has no energy"},
        {"likelihood m.safetensors --data shapes --spotlight", "no one log Z"},
        {"likelihood m.safetensors --data shapes --inference gibbs", "needs mean field"},
        {"likelihood m.safetensors --data shapes --cycles 0", "a cycle or more"},
        {"likelihood m.safetensors --data shapes --runs 1", "runs must be from 2"},
        {"sweep m.safetensors --data shapes --over clutter --out x", "take clutter"},
        {"sweep m.safetensors --data shapes-clutter --over clutter --clutter 3 --out x",
         "fixed and swept"},
        {"sweep m.safetensors --data shapes-clutter --over clutter --values 1,2.5 --out x",
         "whole number"},
        {"sweep m.safetensors --data shapes --over zeta --zeta 2 --out x", "fixed and swept"},
        {"sweep m.safetensors --data shapes --over zeta --layer 2 --out x", "no top-down input"},
        {"sweep m.safetensors --data shapes --over zeta --cycles 0 --out x", "no effect"},
        {"sweep m.safetensors --data shapes --over zeta --values 2,1 --out x", "ascending"},
        {"states m.safetensors --data shapes --zeta 2,2 --out x", "too many"},
    };
    shell_ok("heed dbm %s", TRAIN);
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(CASES[i][0], 2, CASES[i][1]);
    assert_refused("train --data shapes --out x --joint-epochs 1 --from m.safetensors", 1,
                   "m.safetensors: was made with");
    cr_assert_not(path_exists(scratch("x")));
}

Test(dbm_command, sampled_mnist_keeps_each_greys_chance) {
    write_mnist();
    shell_ok("heed dbm data mnist-sampled --mnist mnist --out a");
    python("grey, bits = np.load('images.npy').ravel(), np.load('a/images.npy').ravel()\n"
           "count, p = np.bincount(grey), np.arange(256) / 255\n"
           "assert (abs(np.bincount(grey, bits) - count * p) <= 4.5 * np.sqrt(count * p * (1 - "
           "p))).all()");
}

Test(dbm_command, a_study_passes_on_joint_training_and_mean_field) {
    shell_ok("heed dbm study shapes --out s --epochs 1 --seeds 1 --training-count 100 --main-only "
             "--validation-count 2 --count 5 --joint-epochs 1 --inference mean-field && "
             "grep -q ^all,1, s/models/seed-0/rrf.curve.csv");
    assert_rows_are_in("s/scores.csv", "s/models/seed-0/plain.safetensors --data multi-shapes "
                                       "--count 5 --inference mean-field");
    ASSERT_CONTAINS(read_text(scratch("s/report.html")), "Inference is by mean field");
}
