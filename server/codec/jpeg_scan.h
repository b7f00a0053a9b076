/* Checks a JPEG file's compressed data without decoding it, in a fraction of the time.
 *
 * A GPU's decoder reports no damage. Where the data ends early it leaves the pixels of an earlier image,
 * which may be another client's. So it gets only files in which every block is there. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include <jpeglib.h>

/* `jpeg` has read the header of a file of one scan. False does not say that libjpeg would refuse the file. */
bool jpeg_scan_is_whole(const struct jpeg_decompress_struct *jpeg);
