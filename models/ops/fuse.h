/* Runs of point-wise operators, each as one pass over memory. */
#pragma once

#include "models/ops/operator.h"

/* Its choices are in the order of the codes from POINT_BINARY. */
#define THRESHOLD_MODE \
    { \
        "mode", ARGUMENT_CHOICE, 0, 0, 0, "As OpenCV's threshold types.", \
            CHOICES("binary", "binary_inv", "trunc", "tozero", "tozero_inv") \
    }

void fuse_steps(GpuStream *stream, const Step *steps, int count, Image source, const void *second,
                void *target);

/* Applies one instruction in device memory, which is bytewise or a table, to an 8-bit image. */
void fuse_device_instruction(GpuStream *stream, const Instruction *instruction, Image source, void *target);

/* The image itself if it holds floats, or else its values as floats in scratch memory. */
Image image_as_floats(GpuStream *stream, Image source);
