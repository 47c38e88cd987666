/* Seeded drawings of ImageNet classes that a drawing can show, through cairo. */
#ifndef HEED_MODELS_GAIN_STUDY_DRAWINGS_H
#define HEED_MODELS_GAIN_STUDY_DRAWINGS_H

#include "engine/core/buffer.h"
#include "engine/core/random.h"

enum { DRAWN_CLASSES = 12 };

const char *drawn_class_id(size_t subject);

/* Appends a PNG of the subject, with its colours, pose and clutter drawn from the stream. */
heed_status draw_picture(size_t subject, random_stream *stream, buffer *png, heed_error *error);

#endif
