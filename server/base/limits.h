/* Limits that no option changes. */
#pragma once

enum {
    MEGABYTE = 1 << 20,
    MOST_NAME_BYTES = 128,
    MOST_SUBJECT_BYTES = 512,
    MOST_IMAGE_SIDE = 32768,
    MOST_BANDS = 16,
    MOST_PARTS = 1000,
    MOST_TARGETS = 256,
    MOST_JSON_DEPTH = 32,
    MOST_JSON_VALUES = 100000,
};
