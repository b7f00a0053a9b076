/* Checking a JPEG file's compressed data on the device.
 *
 * A GPU's decoder reports no damage. Where the data ends early it leaves the pixels of an earlier image,
 * which may be another client's. So it gets only files in which every block is there. */
#pragma once

#include "gpu/stream.h"
#include "server/base/bytes.h"
#include "server/base/pool.h"

struct jpeg_decompress_struct;

/* Lays a file of one scan out for the check, from just after its header. The result has NULL data if the
 * file's tables or markers are not plainly right, or memory is short. */
Bytes jpeg_scan_prepare(Pool *pool, const struct jpeg_decompress_struct *jpeg);

/* Sets `whole` by the time that the stream waits. False does not say that libjpeg would refuse the file. */
void jpeg_scan_check(GpuStream *stream, Bytes prepared, int *whole);
