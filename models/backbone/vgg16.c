#include "models/backbone/vgg16.h"

const layer_spec VGG16[LAYER_COUNT] = {
    /* side, inputs, outputs, pooled; filter side; names */
    {{224, 3, 64, false}, 3, {"features.0", "features.0", "block1_conv1"}},
    {{224, 64, 64, true}, 3, {"features.2", "features.2", "block1_conv2"}},
    {{112, 64, 128, false}, 3, {"features.5", "features.5", "block2_conv1"}},
    {{112, 128, 128, true}, 3, {"features.7", "features.7", "block2_conv2"}},
    {{56, 128, 256, false}, 3, {"features.10", "features.10", "block3_conv1"}},
    {{56, 256, 256, false}, 3, {"features.12", "features.12", "block3_conv2"}},
    {{56, 256, 256, true}, 3, {"features.14", "features.14", "block3_conv3"}},
    {{28, 256, 512, false}, 3, {"features.17", "features.17", "block4_conv1"}},
    {{28, 512, 512, false}, 3, {"features.19", "features.19", "block4_conv2"}},
    {{28, 512, 512, true}, 3, {"features.21", "features.21", "block4_conv3"}},
    {{14, 512, 512, false}, 3, {"features.24", "features.24", "block5_conv1"}},
    {{14, 512, 512, false}, 3, {"features.26", "features.26", "block5_conv2"}},
    {{14, 512, 512, true}, 3, {"features.28", "features.28", "block5_conv3"}},
    {{7, 512, 4096, false}, 7, {"pre_logits.fc1", "classifier.0", "fc1"}},
    {{1, 4096, 4096, false}, 1, {"pre_logits.fc2", "classifier.3", "fc2"}},
    {{1, 4096, 1000, false}, 1, {"head.fc", "classifier.6", "predictions"}},
};
