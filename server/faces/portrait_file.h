/* A portrait (see models/faces/portrait.h) as a gallery stores it: an image file with no metadata. A photo's
 * is a fine JPEG, a sixth of its bare size. A crop's is PGM or PPM, so that a model sees exactly what was
 * sent. */
#pragma once

#include "models/faces/settings.h"
#include "server/codec/picture.h"

Status portrait_file_write(Pool *pool, FaceInput input, Image portrait, Bytes *file);

/* Refuses a file that is no portrait for that input. */
Status portrait_file_read(Pool *pool, FaceInput input, Bytes file, Picture *picture);
