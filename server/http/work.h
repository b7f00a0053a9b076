/* From a request's files to a finished job:
 *
 *     Picture pictures[2];
 *     TRY(work_decode_pair(request, PIXELS_GREY, pictures));
 *     FlowJob job = flow_job(pictures[0].image, ...);      sizes only: `data` may be NULL
 *     TRY(work_run(request, &job.job, pictures, 2));
 */
#pragma once

#include "server/codec/picture.h"
#include "server/http/uploads.h"

/* Decodes a file for request->device, which may do the decoding itself when the job runs. The picture
 * has the size and format that request->pre will leave. */
Status work_decode(Request *request, Bytes file, PixelNeed need, Picture *picture);

/* The same, but a damaged file is always refused at once. */
Status work_decode_on_host(Request *request, Bytes file, PixelNeed need, Picture *picture);

/* The request's only image, or its images `a` and `b`. */
Status work_decode_only(Request *request, PixelNeed need, Picture *picture);
Status work_decode_pair(Request *request, PixelNeed need, Picture pictures[2]);

/* Queues the job on request->device with `pictures` as its images, and waits for it. */
Status work_run(Request *request, Job *job, const Picture *pictures, int count);
