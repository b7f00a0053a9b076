#include "models/ops/chain.h"

#include "gpu/clock.h"
#include "models/ops/fuse.h"

static Status check_takes(const Step *step, Problem *problem) {
    const Image source = step->source;
    const Takes takes = step->op->takes;
    if (takes == TAKES_COLOUR && source.channels != 3 && source.channels != 4)
        return REFUSE_STEP(problem, step, "needs RGB or RGBA, but gets %d channel(s).", source.channels);
    if ((takes == TAKES_PLANE || takes == TAKES_GREY8) && source.channels != 1)
        return REFUSE_STEP(problem, step, "needs one channel, but gets %d. Put gray or channel before it.",
                           source.channels);
    if (takes == TAKES_GREY8 && source.depth != DEPTH_U8)
        return REFUSE_STEP(problem, step, "needs 8-bit samples, but gets %s. Put convert:u8 before it.",
                           depth_name(source.depth));
    return STATUS_OK;
}

static Status plan_step(Step *step, const Chain *so_far, const ChainInput *input, Problem *problem) {
    const Operator *op = step->op;
    step->source = step->target = so_far->target;
    step->second = input->second;
    step->has_alpha = so_far->has_alpha;
    step->to_source = matrix_identity();
    step->seconds = 0;
    TRY(check_takes(step, problem));
    if (op->plan)
        TRY(op->plan(step, problem));
    const Image target = step->target;
    step->has_alpha &= target.channels == step->source.channels;
    if (op->yields != YIELDS_NUMBERS &&
        (max_i(target.width, target.height) > MOST_CHAIN_SIDE || image_pixels(target) > input->most_pixels))
        return FAIL(problem, STATUS_TOO_LARGE, "too_much_work",
                    "%s would make an image of %d x %d. The limits are %d a side and %zu pixels.", op->name,
                    target.width, target.height, MOST_CHAIN_SIDE, input->most_pixels);
    step->seconds +=
        1e-9 * op->nanoseconds * fmax((double)image_samples(step->source), (double)image_samples(target));
    return STATUS_OK;
}

/* Results between passes take turns in two buffers, each the size of the largest. */
static size_t between_bytes(const Chain *chain) {
    size_t most = 0;
    for (int end = chain_pass_end(chain, 0); end < chain->count; end = chain_pass_end(chain, end))
        if (image_bytes(chain->steps[end].source) > most)
            most = image_bytes(chain->steps[end].source);
    return most;
}

static Status check_limits(const Chain *chain, Problem *problem) {
    size_t bytes = 2 * between_bytes(chain) + image_bytes(chain->target);
    for (const Step *step = chain->steps; step < chain->steps + chain->count; step++)
        bytes += (size_t)step->op->scratch_bytes *
                 (image_samples(step->source) + (step->with_second ? image_samples(step->second) : 0));
    if (chain->seconds > MOST_CHAIN_SECONDS || bytes >> 20 > MOST_CHAIN_MEGABYTES)
        return FAIL(
            problem, STATUS_TOO_LARGE, "too_much_work",
            "This chain would take about %.1f s of one core and %zu MB. The limits are %d s and %d MB. "
            "Crop or shrink the image first, or divide the chain.",
            chain->seconds, bytes >> 20, MOST_CHAIN_SECONDS, MOST_CHAIN_MEGABYTES);
    return STATUS_OK;
}

Status chain_plan(Chain *chain, ChainInput input, Problem *problem) {
    chain->target = input.source;
    chain->target.data = NULL;
    chain->has_alpha = input.has_alpha;
    chain->to_source = matrix_identity();
    chain->seconds = 0;
    for (Step *step = chain->steps; step < chain->steps + chain->count; step++) {
        TRY(plan_step(step, chain, &input, problem));
        chain->target = step->target;
        chain->has_alpha = step->has_alpha;
        chain->to_source = matrix_product(chain->to_source, step->to_source);
        chain->seconds += step->seconds;
    }
    return check_limits(chain, problem);
}

int chain_pass_end(const Chain *chain, int first) {
    int end = first + 1;
    while (end < chain->count && chain->steps[first].op->instruct && chain->steps[end].op->instruct)
        end++;
    return end;
}

static void end_lap(GpuStream *stream, ChainLaps *laps) {
    gpu_wait(stream);
    const double now = clock_seconds();
    laps->seconds[laps->count++] = now - laps->start;
    laps->start = now;
}

static void run_passes(GpuStream *stream, const Chain *chain, const void *source, const void *second,
                       void *target, ChainLaps *laps) {
    if (chain->count == 0)
        gpu_copy(stream, target, source, image_bytes(chain->target));
    void *between[2] = {NULL, NULL};
    for (int first = 0, end, turn = 0; first < chain->count; first = end, turn ^= 1) {
        end = chain_pass_end(chain, first);
        if (end < chain->count && !between[turn])
            between[turn] = gpu_scratch(stream, between_bytes(chain));
        Step step = chain->steps[first];
        step.source.data = (void *)source;
        step.second.data = (void *)second;
        source = step.target.data = end < chain->count ? between[turn] : target;
        if (gpu_problem(stream)->status != STATUS_OK)
            return;
        if (step.op->instruct)
            fuse_steps(stream, &chain->steps[first], end - first, step.source, second, step.target.data);
        else
            step.op->run(stream, &step);
        if (laps)
            end_lap(stream, laps);
    }
}

void chain_run(GpuStream *stream, const Chain *chain, const void *source, const void *second, void *target) {
    run_passes(stream, chain, source, second, target, NULL);
}

static void run_job(GpuStream *stream, const ChainJob *job, void *target) {
    const Image *images = job->job.images;
    run_passes(stream, job->chain, images[0].data, job->chain->with_second ? images[1].data : NULL, target,
               job->laps);
}

static Status run_jobs(GpuStream *stream, Job **jobs, int count) {
    GPU_EACH(stream, i, count) {
        const ChainJob *job = (const ChainJob *)jobs[i];
        run_job(stream, job, gpu_output(stream, job->result, image_bytes(job->chain->target)));
    }
    return gpu_wait(stream);
}

/* The upload began just before this was called. A timed job is alone in its batch. */
static Status run_timed(GpuStream *stream, Job **jobs, int count) {
    const ChainJob *job = (const ChainJob *)jobs[0];
    const bool in_place = gpu_stream_device(stream)->kind == DEVICE_CPU;
    const size_t bytes = image_bytes(job->chain->target);
    *job->laps = (ChainLaps){.start = clock_seconds()};
    void *target = in_place ? job->result : gpu_scratch(stream, bytes);
    end_lap(stream, job->laps);
    gpu_zero(stream, target, 1);
    end_lap(stream, job->laps);
    run_job(stream, job, target);
    gpu_download(stream, job->result, target, in_place ? 0 : bytes);
    end_lap(stream, job->laps);
    return gpu_problem(stream)->status;
}

ChainJob chain_job(const Chain *chain, void *result, ChainLaps *laps) {
    static const JobKind usual = {"process", run_jobs}, timed = {"process_timed", run_timed};
    const double cost = chain->seconds + 1e-10 * (double)image_bytes(chain->target);
    return (ChainJob){{laps ? &timed : &usual, laps, cost}, chain, result, laps};
}
