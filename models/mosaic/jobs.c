#include "models/mosaic/jobs.h"

#include "models/image/warp.h"

static Frame frame_of(GpuStream *stream, Raster raster, float lens_k) {
    return (Frame){raster, grey_pyramid(stream, raster_to_plane(stream, raster, NULL), lens_k)};
}

static Status add_frames(GpuStream *stream, Job **jobs, int count) {
    Addition *additions = gpu_host_scratch(stream, (size_t)count * sizeof *additions);
    if (!additions)
        return gpu_wait(stream);
    GPU_EACH(stream, i, count) {
        const MosaicFrameJob *job = (MosaicFrameJob *)jobs[i];
        const Frame frame =
            frame_of(stream, (Raster){job->job.images[0], job->has_alpha}, job->mosaic->lens_k);
        additions[i] = (Addition){job->mosaic, frame, job->placing, job->hint};
    }
    TRY(mosaics_add(stream, additions, count));
    for (int i = 0; i < count; i++) {
        ((MosaicFrameJob *)jobs[i])->result = additions[i].result;
        jobs[i]->problem = additions[i].problem;
    }
    return STATUS_OK;
}

/* Registers each frame roughly against the one before, all at once. In the place of the first frame's link is
 * its match with the last, which tells the lens when the steps are too short to. */
static Status link_frames(GpuStream *stream, const SegmentJob *job, const Frame *frames,
                          Registration *links) {
    const int count = job->job.image_count;
    ImagePair *pairs = gpu_host_scratch(stream, (size_t)count * sizeof *pairs);
    if (!pairs)
        return gpu_wait(stream);
    for (int i = 0; i < count; i++) {
        pairs[i] = (ImagePair){frames[i].pyramid, frames[(i + count - 1) % count].pyramid,
                               rough_options(job->mosaic->options, i > 0 ? SEARCH_WIDE : SEARCH_NEAR)};
        pairs[i].options.fit_lens = pairs[i].options.refine = job->fit_lens;
    }
    TRY(register_pairs(stream, pairs, count));
    for (int i = 0; i < count; i++)
        links[i] = pairs[i].result;
    return STATUS_OK;
}

static Status build_segment(GpuStream *stream, const SegmentJob *job) {
    Mosaic *mosaic = job->mosaic;
    const int count = job->job.image_count;
    Frame *frames = gpu_host_scratch(stream, (size_t)count * sizeof *frames);
    Registration *links = gpu_host_scratch(stream, (size_t)count * sizeof *links);
    if (!frames || !links)
        return gpu_wait(stream);
    canvas_clear(&mosaic->canvas);
    mosaic->count = 0;
    GPU_EACH(stream, i, count)
        frames[i] = frame_of(stream, (Raster){job->job.images[i], job->frames[i].has_alpha},
                             job->fit_lens ? 0 : mosaic->lens_k);
    TRY(link_frames(stream, job, frames, links));
    if (job->fit_lens)
        lens_from_pairs(links, count, job->job.images[0], &mosaic->lens_k);
    for (int i = 0; i < count; i++) {
        Addition addition = {mosaic, frames[i]};
        addition.frame.pyramid.lens.k = mosaic->lens_k;
        if (i > 0 && links[i].verdict == VERDICT_MATCH && job->frames[i - 1].problem.status == STATUS_OK) {
            addition.placing = PLACE_NEAR_HINT;
            addition.hint = matrix_product(job->frames[i - 1].result.matrix, links[i].matrix);
        }
        TRY(mosaics_add(stream, &addition, 1));
        job->frames[i].result = addition.result;
        job->frames[i].problem = addition.problem;
    }
    return STATUS_OK;
}

static Status build_segments(GpuStream *stream, Job **jobs, int count) {
    for (int i = 0; i < count; i++)
        TRY(build_segment(stream, (SegmentJob *)jobs[i]));
    return STATUS_OK;
}

static Status export_mosaics(GpuStream *stream, Job **jobs, int count) {
    GPU_EACH(stream, i, count) {
        const MosaicExportJob *job = (MosaicExportJob *)jobs[i];
        canvas_export(stream, &job->mosaic->canvas, raster_output(stream, job->picture));
    }
    return gpu_wait(stream);
}

const JobKind MOSAIC_FRAME_JOB = {"mosaic_frame", add_frames};
const JobKind SEGMENT_JOB = {"mosaic_segment", build_segments};
const JobKind MOSAIC_EXPORT_JOB = {"mosaic_image", export_mosaics};
